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
	"github.com/sluice-stream/sluice/runtime/interpreter"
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

// locate takes a module, a script, or a project's folder. It builds a project whose module is stale, and fetches a
// script's interpreter if that is missing. It returns the key that names the code, and the code's folder.
func locate(cmd *cobra.Command, path string) (keys harness.Keys, dir string, err error) {
	found, err := os.Stat(path)
	if err != nil {
		return nil, "", cli.Usagef("%w; name a script, a .wasm file or a filter's folder", err)
	}
	if found.IsDir() {
		if path, err = codeOf(cmd, path); err != nil {
			return nil, "", err
		}
	}
	key := "module"
	if in := interpreter.ForFile(path); in != nil {
		key = "file"
		if _, err := in.Ensure(cmd.Context(), cmd.ErrOrStderr()); err != nil {
			return nil, "", err
		}
	}
	code, err := filepath.Abs(path)
	return harness.Keys{key: code}, filepath.Dir(path), err
}

// codeOf returns the script or the module in a folder.
func codeOf(cmd *cobra.Command, dir string) (string, error) {
	module := filepath.Join(dir, project.Module)
	lang, notProject := project.Of(dir)
	if notProject != nil {
		return module, nil //nolint:nilerr // a folder may hold a module with no source
	}
	if lang.RunsSource(dir) {
		return lang.Script(dir)
	}
	// What the project's own agent writes, and its cases, are no reason to build.
	if project.Stale(dir, cases.File, cases.Folder, "agent.toml", "data") {
		return module, build(cmd, dir)
	}
	return module, nil
}
