package flume

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/translate"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// ImportCommand returns `sluice import`.
func ImportCommand(app *cli.App) *cobra.Command {
	c := &invocation{app: app}
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Print a Flume config as TOML",
		Long: `Print one agent of a Flume properties file as TOML that behaves the same, and on stderr whatever needs
a person. Run it where Flume runs: relative paths, variables and Hadoop's files are taken from here.`,
		Example: "  sluice import flume.conf -n a1 > agent.toml",
		RunE: func(cmd *cobra.Command, args []string) error {
			files, done, err := c.parse(cmd, args)
			if done || err != nil {
				return err
			}
			c.files = append(c.files, files...)
			if len(c.files) == 0 {
				return cli.Usagef("expected: %s", cmd.UseLine())
			}
			return c.print(cmd)
		},
	}
	c.addFlags(cmd)
	return cmd
}

// print writes the TOML even if it fails its check, so that the mistake can be corrected there.
func (c *invocation) print(cmd *cobra.Command) error {
	options := c.app.Options(cmd)
	options.ReadOnly = true
	var toml string
	_, err := c.load(options, func(text []byte) (_ string, err error) {
		toml, err = c.translate(text, options, func(f translate.Finding) { cmd.PrintErrln(cli.PrintableLines(f.String())) })
		return toml, err
	})
	if _, writeErr := fmt.Fprint(cmd.OutOrStdout(), toml); writeErr != nil {
		return writeErr
	}
	return err
}

func (c *invocation) load(options agent.Options, toTOML func([]byte) (string, error)) (*agent.Agent, error) {
	if _, err := os.Stat(c.files[0]); err != nil { // Load's own advice is about TOML
		return nil, cli.Usagef("%w", err)
	}
	options.Translate = toTOML
	return agent.Load(c.files[0], options)
}
