package demo

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
)

//go:embed agent.toml
var starterConfig []byte

// InitCommand returns `sluice init`.
func InitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a working agent: a config, a Wasm filter and a sample log",
		Example: `  sluice init first
  sluice run first/agent.toml --drain`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := writeStarter(args[0]); err != nil {
				return err
			}
			cmd.PrintErrf("Wrote agent.toml, parse.wasm and logs/access.log. Run it:\n\n  sluice run %s --drain\n",
				cli.ShellWord(filepath.Join(args[0], "agent.toml")))
			return nil
		},
	}
}

func writeStarter(dir string) error {
	var log bytes.Buffer
	if err := writeLog(&log, 12); err != nil {
		return err
	}
	files := fstest.MapFS{"agent.toml": {Data: starterConfig}, "parse.wasm": {Data: module}, "logs/access.log": {Data: log.Bytes()}}
	for _, name := range []string{"agent.toml", "parse.wasm", "logs/access.log"} {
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
