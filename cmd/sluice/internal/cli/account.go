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
func (app *App) Report(cmd *cobra.Command, now agent.Status, took time.Duration) {
	if _, isJSON := app.Log.Handler().(*slog.JSONHandler); !isJSON {
		PrintAccount(cmd.ErrOrStderr(), now, took)
		return
	}
	t := now.Total
	attributes := []any{
		"opening", t.Opening, "in", t.In, "added", t.Added, "out", t.Out, "queued", t.Queued,
		"filtered", t.Filtered, "dead_lettered", t.DeadLettered, "lost", t.Lost, "balanced", t.Balanced(),
	}
	for _, kind := range undelivered {
		if n := sinksCount(now, kind.counter); n > 0 {
			attributes = append(attributes, kind.counter, n)
		}
	}
	app.Log.Info("account", attributes...)
}

// undelivered lists the counters of events that went out of a sink, but did not arrive as new data.
var undelivered = []struct{ counter, fate string }{
	{"repeats", "left out as repeated or stale"},
	{"failure_store", "refused and put in a failure store"},
}

// sinksCount adds up a counter of all sinks.
func sinksCount(now agent.Status, counter string) (total int64) {
	for _, c := range now.Components {
		for _, m := range c.Metrics {
			if c.Kind == pipeline.KindSink && m.Name == counter {
				total += min(m.Value, c.Out) // a batch that was tried again may have been counted twice
			}
		}
	}
	return total
}

// deliveries says what became of the events that went out.
func deliveries(now agent.Status) (delivered int64, others string) {
	delivered = now.Total.Out
	for _, kind := range undelivered {
		if n := min(sinksCount(now, kind.counter), delivered); n > 0 {
			delivered -= n
			others += fmt.Sprintf(", with %s more %s", humanize.Comma(n), kind.fate)
		}
	}
	return delivered, others
}

// PrintAccount prints what became of a run's events, by component and in all.
func PrintAccount(out io.Writer, now agent.Status, took time.Duration) {
	rows := [][]string{{"", "opening", "in", "added", "out", "queued", "filtered", "dead-lettered", "lost"}}
	row := func(name string, a status.Account) {
		cells := []string{name}
		for _, n := range []int64{a.Opening, a.In, a.Added, a.Out, a.Queued, a.Filtered, a.DeadLettered, a.Lost} {
			cells = append(cells, humanize.Comma(n))
		}
		rows = append(rows, cells)
	}
	for _, c := range now.Components {
		if name := fmt.Sprintf("%s %s", c.Kind, c.Name); c.Source == "" {
			row(name, c.Account)
		} else {
			row("  "+name, c.Account)
		}
	}
	total := now.Total
	row("total", total)
	fmt.Fprintln(out, strings.Join(Table(rows, 1), "\n"))
	for _, c := range now.Components {
		for _, m := range c.Metrics {
			if name, isFilters := strings.CutPrefix(m.Name, "filter_"); isFilters {
				fmt.Fprintf(out, "%s %s of source %s counted %s: %s\n", c.Kind, c.Name, c.Source, name, humanize.Comma(m.Value))
			}
		}
	}

	delivered, others := deliveries(now)
	fmt.Fprintf(out, "\n%s read and %s delivered in %s%s",
		english.Plural(int(total.In), "event", ""), humanize.Comma(delivered), took.Round(time.Millisecond), others)
	if total.Balanced() {
		fmt.Fprintln(out, "; the account balances.")
	} else {
		fmt.Fprintln(out, "; the account DOES NOT BALANCE. Please report this.")
	}
}
