package dlq

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// StrandedCommand returns `sluice stranded`.
func StrandedCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stranded",
		Short: "List, adopt or discard stored events that no channel of the config owns",
		Long: `Events are stranded when the channel that stored them is renamed, moved or removed before it is drained.
These commands work while the agent runs or is stopped.`,
		Example: `  sluice stranded list agent.toml
  sluice stranded adopt agent.toml old queue`,
	}
	cmd.AddCommand(listStrandedCommand(app), adoptCommand(app), discardCommand(app))
	return cmd
}

func listStrandedCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [CONFIG]",
		Short:   "Say what is stranded, and how to put that right",
		Example: "  sluice stranded list agent.toml",
	}
	return app.OnAgent(cmd, 0, 0, func(a *admin.Agent, _ []string) error {
		all, _, err := a.Stranded(cmd.Context())
		for _, s := range all {
			fmt.Fprintln(cmd.OutOrStdout(), cli.Printable(s.Advice))
		}
		if err == nil && all == nil {
			cmd.PrintErrln("nothing is stranded")
		}
		return err
	})
}

func adoptCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt [CONFIG] NAME CHANNEL",
		Short: "Have the sinks of a channel deliver the events that are stranded under a name",
		Long: `Have the sinks of CHANNEL deliver the events that are stranded under NAME, before the channel's own.
A running agent begins at once, and a stopped one at its next start.`,
		Example: "  sluice stranded adopt agent.toml old queue",
	}
	return app.OnAgent(cmd, 2, 2, func(a *admin.Agent, args []string) error {
		adopted, err := a.Adopt(cmd.Context(), args[0], args[1])
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "channel %s adopted %s\n", cli.Printable(args[1]), amount(adopted))
		}
		return err
	})
}

func discardCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discard [CONFIG] NAME",
		Short: "Delete for good the events that are stranded under a name",
		Long: "Delete for good the events that are stranded under a name. " +
			"With sink/NAME, forget that sink's unfinished files, and leave them as they are.",
		Example: "  sluice stranded discard agent.toml old",
	}
	return app.OnAgent(cmd, 1, 1, func(a *admin.Agent, args []string) error {
		discarded, err := a.Discard(cmd.Context(), args[0])
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "discarded", amount(discarded))
		}
		return err
	})
}

func amount(all []admin.Stranded) string {
	events := 0
	files := 0
	for _, s := range all {
		events += s.Events
		files += len(s.Files)
	}
	if files > 0 {
		return "the record of " + english.Plural(files, "unfinished file", "")
	}
	return english.Plural(events, "event", "")
}
