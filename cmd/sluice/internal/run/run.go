// Package run holds the commands run and check.
package run

import (
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// Command returns `sluice run`.
func Command(app *cli.App) *cobra.Command {
	var drain bool
	cmd := &cobra.Command{
		Use:   "run CONFIG",
		Short: "Run an agent",
		Long: `Run an agent until it is interrupted. It then stops its sources, keeps delivering until
shutdown_timeout, and prints on stderr what became of every event.`,
		Example: `  sluice run agent.toml
  sluice run agent.toml --drain
  zcat old.log.gz | sluice run from-stdin.toml --drain`,
		Args:              cli.Args(1, 1),
		ValidArgsFunction: cli.CompleteConfig,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := app.Options(cmd)
			options.Drain = drain
			a, err := agent.Load(args[0], options)
			if err != nil {
				return err
			}
			signal.Ignore(syscall.SIGHUP) // a closed terminal or a log rotation must not cost the events in memory
			start := time.Now()
			err = a.Run(cmd.Context())
			if status := a.Status(); len(status.Components) > 0 {
				app.Report(cmd, status, time.Since(start))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&drain, "drain", false, "deliver what the files, topics or stdin hold now, then exit")
	return cmd
}
