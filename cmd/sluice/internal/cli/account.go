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

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// Report ends a run with its account on stderr: a table, or one record among JSON logs.
func (app *App) Report(cmd *cobra.Command, final agent.Status, took time.Duration) {
	if _, isJSON := app.Log.Handler().(*slog.JSONHandler); !isJSON {
		PrintAccount(cmd.ErrOrStderr(), final, took)
		return
	}
	t := final.Total
	attributes := []any{
		"opening", t.Opening, "in", t.In, "added", t.Added, "out", t.Out, "queued", t.Queued,
		"filtered", t.Filtered, "dead_lettered", t.DeadLettered, "lost", t.Lost, "balanced", t.Balanced(),
	}
	for _, kind := range undelivered {
		if n := sinksCount(final, kind.counter); n > 0 {
			attributes = append(attributes, kind.counter, n)
		}
	}
	app.Log.Info("account", attributes...)
}

// undelivered lists the counters of events that went out of a sink, but did not arrive as new data.
var undelivered = []struct{ counter, outcome string }{
	{"repeats", "left out as repeated or stale"},
	{"failure_store", "refused and put in a failure store"},
}

// sinksCount adds up a counter of all sinks.
func sinksCount(final agent.Status, counter string) (total int64) {
	for _, c := range final.Components {
		for _, m := range c.Metrics {
			if c.Kind == pipeline.KindSink && m.Name == counter {
				total += min(m.Value, c.Out) // a batch that was tried again may have been counted twice
			}
		}
	}
	return total
}

// deliveries says what became of the events that went out.
func deliveries(final agent.Status) (delivered int64, others string) {
	delivered = final.Total.Out
	for _, kind := range undelivered {
		if n := min(sinksCount(final, kind.counter), delivered); n > 0 {
			delivered -= n
			others += fmt.Sprintf(", with %s more %s", humanize.Comma(n), kind.outcome)
		}
	}
	return delivered, others
}

// PrintAccount prints what became of a run's events, by component and in all.
func PrintAccount(out io.Writer, final agent.Status, took time.Duration) {
	rows := [][]string{{"", "opening", "in", "added", "out", "queued", "filtered", "dead-lettered", "lost"}}
	row := func(name string, a status.Account) {
		cells := []string{name}
		for _, n := range []int64{a.Opening, a.In, a.Added, a.Out, a.Queued, a.Filtered, a.DeadLettered, a.Lost} {
			cells = append(cells, humanize.Comma(n))
		}
		rows = append(rows, cells)
	}
	for _, c := range final.Components {
		name := fmt.Sprintf("%s %s", c.Kind, c.Name)
		if c.Source != "" {
			name = "  " + name
		}
		row(name, c.Account)
	}
	total := final.Total
	row("total", total)
	fmt.Fprintln(out, strings.Join(Table(rows, 1), "\n"))
	for _, c := range final.Components {
		for _, m := range c.Metrics {
			if name, ok := strings.CutPrefix(m.Name, "filter_"); ok {
				fmt.Fprintf(out, "%s %s of source %s counted %s: %s\n", c.Kind, c.Name, c.Source, name, humanize.Comma(m.Value))
			}
		}
	}

	delivered, others := deliveries(final)
	fmt.Fprintf(out, "\n%s read and %s delivered in %s%s",
		english.Plural(int(total.In), "event", ""), humanize.Comma(delivered), took.Round(time.Millisecond), others)
	if total.Balanced() {
		fmt.Fprintln(out, "; the account balances.")
	} else {
		fmt.Fprintln(out, "; the account DOES NOT BALANCE. Please report this.")
	}
}
