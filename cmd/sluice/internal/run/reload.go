package run

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// ReloadCommand returns `sluice reload`.
func ReloadCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reload [CONFIG]",
		Short: "Make a running agent read its config again, and say what changed",
		Long: `Make a running agent read its config and modules again, as SIGHUP does, and print what changed.
If the agent rejects them it goes on as it was, and this prints why and fails.`,
		Example: "  sluice reload agent.toml",
	}
	return app.OnRunning(cmd, 0, 0, func(r admin.Remote, _ []string) error {
		done, err := r.Reload(cmd.Context())
		if err != nil {
			return fmt.Errorf("not reloaded:\n%w", err)
		}
		out := cmd.OutOrStdout()
		for _, label := range done.Changed {
			fmt.Fprintln(out, "changed", cli.Printable(label))
		}
		for _, label := range done.Removed {
			fmt.Fprintln(out, "removed", cli.Printable(label))
		}
		if len(done.Changed)+len(done.Removed) == 0 {
			fmt.Fprintln(out, "no component changed")
		}
		return nil
	})
}
