package filter

import (
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/project"
)

func build(cmd *cobra.Command, dir string) error {
	if err := project.Build(cmd.Context(), dir, cmd.ErrOrStderr()); err != nil {
		return err
	}
	module := filepath.Join(dir, project.Module)
	built, err := os.Stat(module)
	if err == nil {
		cmd.PrintErrf("Built %s (%s)\n", cli.Printable(module), humanize.IBytes(uint64(built.Size())))
	}
	return err
}

// locate takes a module, or a folder that holds one. It builds a project whose module is stale.
// It returns the key that names the module, and the module's folder.
func locate(cmd *cobra.Command, path string) (keys harness.Keys, dir string, err error) {
	found, err := os.Stat(path)
	if err != nil {
		return nil, "", cli.Usagef("%w; name a .wasm file or a filter's folder", err)
	}
	if found.IsDir() {
		// What the project's own agent writes, and its cases, are no reason to build.
		if _, err := project.Of(path); err == nil && project.Stale(path, cases.File, cases.Folder, "agent.toml", "data") {
			if err := build(cmd, path); err != nil {
				return nil, "", err
			}
		}
		path = filepath.Join(path, project.Module)
	}
	module, err := filepath.Abs(path)
	return harness.Keys{"module": module}, filepath.Dir(path), err
}
