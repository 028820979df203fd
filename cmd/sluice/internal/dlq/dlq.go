// Package dlq holds the commands that look into and repair what an agent has stored: dlq, state, channel and stranded.
package dlq

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Command returns `sluice dlq`.
func Command(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dlq",
		Short: "List, show, replay or purge dead letters",
		Long:  "Dead letters are events that could never pass a stage. These commands work while the agent runs or is stopped.",
		Example: `  sluice dlq list agent.toml
  sluice dlq replay agent.toml --component parse`,
	}
	cmd.AddCommand(listCommand(app), showCommand(app), replayCommand(app), purgeCommand(app))
	return cmd
}

func letters(n int) string { return english.Plural(n, "dead letter", "") }

func listCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [CONFIG] [ID...]",
		Short:   "Print one line for each dead letter: id, time, source, stage and reason",
		Example: "  sluice dlq list agent.toml --component search --since 2h",
	}
	return onLetters(app, cmd, func(a *admin.Agent, which admin.DeadLetterQuery) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		n := 0
		err := a.DeadLetters(which, func(l admin.DeadLetter) error {
			n++
			_, err := fmt.Fprintf(out, "%s  %s  %s  %s  %s\n", l.Event.ID(), l.Time.UTC().Format(time.RFC3339),
				cli.Printable(cmp.Or(l.Source, "-")), cli.Printable(l.Stage), cli.Clip(l.Reason, 200))
			return err
		})
		if err = errors.Join(err, out.Flush()); err == nil {
			cmd.PrintErrln(letters(n))
		}
		return err
	})
}

func showCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [CONFIG] [ID...]",
		Short: "Print dead letters whole, as lines of JSON",
		Example: `  sluice dlq show agent.toml 5f0c6e0a4d1b49c2a7e3b8d90c1f2a44
  sluice dlq show agent.toml --reason mapping | jq -r .body`,
	}
	return onLetters(app, cmd, func(a *admin.Agent, which admin.DeadLetterQuery) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		n := 0
		encoder := cli.JSONLines(out)
		err := a.DeadLetters(which, func(l admin.DeadLetter) error {
			n++
			event := admin.SnapshotOf(l.Event)
			event.Routes = l.Routes
			event.OptionalRoutes = l.OptionalRoutes
			return encoder.Encode(struct {
				Time   time.Time `json:"time"`
				Source string    `json:"source"`
				Stage  string    `json:"stage"`
				Reason string    `json:"reason"`
				Cut    bool      `json:"cut,omitempty"`
				cli.Event
			}{l.Time, l.Source, l.Stage, l.Reason, l.Cut, cli.EventOf(event)})
		})
		if err == nil && n == 0 && len(which.IDs) > 0 {
			return errors.New("there is no such dead letter; `sluice dlq list` prints their ids")
		}
		return errors.Join(err, out.Flush())
	})
}

func purgeCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge [CONFIG] [ID...]",
		Short: "Delete dead letters for good",
		Example: `  sluice dlq purge agent.toml --until 30d
  sluice dlq purge agent.toml --all`,
	}
	all := cmd.Flags().Bool("all", false, "delete every dead letter")
	return onLetters(app, cmd, func(a *admin.Agent, which admin.DeadLetterQuery) error {
		if which.ChoosesAll() != *all {
			return cli.Usagef("say which dead letters to delete: either --all, or by id, --component, --reason, --since or --until")
		}
		n, err := a.Purge(cmd.Context(), which)
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "purged", letters(n))
		}
		return err
	})
}
