package demo

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
)

//go:embed starter/agent.toml
var starterConfig []byte

//go:embed starter/cases.toml
var starterCases []byte

// InitCommand returns `sluice init`.
func InitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a working agent: a config, its test cases and a sample log",
		Example: `  sluice init first
  sluice test first/agent.toml
  sluice run first/agent.toml --drain`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := writeStarter(args[0]); err != nil {
				return err
			}
			config := cli.ShellWord(filepath.Join(args[0], "agent.toml"))
			cmd.PrintErrln("Wrote agent.toml, cases.toml and logs/access.log. Test the config, and then run it. Neither needs a server:")
			cmd.PrintErrf("\n  sluice test %s\n  sluice run %[1]s --drain\n", config)
			return nil
		},
	}
}

func writeStarter(dir string) error {
	var log bytes.Buffer
	if err := writeLog(&log, 12); err != nil {
		return err
	}
	files := fstest.MapFS{"agent.toml": {Data: starterConfig}, "cases.toml": {Data: starterCases}, "logs/access.log": {Data: log.Bytes()}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return cli.Usagef("%s already exists, and init overwrites nothing; choose another directory", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.CopyFS(dir, files); err != nil {
		return fmt.Errorf("write %s: %w", dir, err)
	}
	return nil
}
