package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/pipeline/agent"
)

// Report ends a run with its account on stderr: a table, or one record among JSON logs.
func (app *App) Report(cmd *cobra.Command, status agent.Status, took time.Duration) {
	if _, isJSON := app.Log.Handler().(*slog.JSONHandler); !isJSON {
		PrintAccount(cmd.ErrOrStderr(), status, took)
		return
	}
	t := status.Total
	app.Log.Info("account", "opening", t.Opening, "in", t.In, "added", t.Added, "out", t.Out, "queued", t.Queued,
		"filtered", t.Filtered, "dead_lettered", t.DeadLettered, "lost", t.Lost, "balanced", t.Balanced())
}

// PrintAccount prints what became of a run's events, by component and in all.
func PrintAccount(out io.Writer, status agent.Status, took time.Duration) {
	rows := [][]string{{"", "opening", "in", "added", "out", "queued", "filtered", "dead-lettered", "lost"}}
	row := func(name string, a agent.Account) {
		cells := []string{name}
		for _, n := range []int64{a.Opening, a.In, a.Added, a.Out, a.Queued, a.Filtered, a.DeadLettered, a.Lost} {
			cells = append(cells, humanize.Comma(n))
		}
		rows = append(rows, cells)
	}
	for _, c := range status.Components {
		if name := fmt.Sprintf("%s %s", c.Kind, c.Name); c.Source == "" {
			row(name, c.Account)
		} else {
			row("  "+name, c.Account)
		}
	}
	total := status.Total
	row("total", total)
	fmt.Fprintln(out, strings.Join(Table(rows, 1), "\n"))
	for _, c := range status.Components {
		for _, m := range c.Metrics {
			if name, isFilters := strings.CutPrefix(m.Name, "filter_"); isFilters {
				fmt.Fprintf(out, "%s %s of source %s counted %s: %s\n", c.Kind, c.Name, c.Source, name, humanize.Comma(m.Value))
			}
		}
	}

	fmt.Fprintf(out, "\n%s read and %s delivered in %s", english.Plural(int(total.In), "event", ""), humanize.Comma(total.Out), took.Round(time.Millisecond))
	if total.Balanced() {
		fmt.Fprintln(out, "; the account balances.")
	} else {
		fmt.Fprintln(out, "; the account DOES NOT BALANCE. Please report this.")
	}
}
