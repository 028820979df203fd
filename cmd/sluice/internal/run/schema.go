package run

import (
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// SchemaCommand returns `sluice schema`.
func SchemaCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a config, for editors",
		Long: `Print the JSON Schema of a config. An editor that uses Taplo or Tombi completes and checks keys by it,
if the config starts with the line:  #:schema ./sluice.schema.json`,
		Example: "  sluice schema > sluice.schema.json",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return cli.JSONLines(cmd.OutOrStdout()).Encode(admin.Schema(app.Options(cmd)))
		},
	}
}
