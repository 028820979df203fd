// Package shadow compares what a candidate filter makes of some events with what the live filter made of them.
package shadow

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// The ways in which two outcomes can differ. Each of the first three hides those after it.
const (
	failures = iota
	drops
	splits
	bodies
	headers
	routes
)

var kindNames = [...]string{"failures", "drops", "splits", "bodies", "headers", "routes"}

// exampleWidth bounds the characters of one line of an example.
const exampleWidth = 1000

// Tally counts differences.
type Tally struct {
	// Examples is how many to keep of each kind.
	Examples int
	// ReplacedIsKept makes no difference between editing an event and returning a new one for it, as Flume makes none.
	ReplacedIsKept bool
	// Events counts those compared, and Different those with any difference.
	Events, Different int

	kinds [len(kindNames)]struct {
		count    int
		examples [][2]admin.Effect
	}
}

// Add compares the two outcomes of one event.
func (t *Tally) Add(live, candidate admin.Effect) {
	if t.ReplacedIsKept {
		live.Dropped = live.Dropped && len(live.Out) == 0
		candidate.Dropped = candidate.Dropped && len(candidate.Out) == 0
	}
	found := differences(live, candidate)
	t.Events++
	if len(found) > 0 {
		t.Different++
	}
	for _, kind := range found {
		k := &t.kinds[kind]
		k.count++
		if len(k.examples) < t.Examples {
			k.examples = append(k.examples, [2]admin.Effect{live, candidate})
		}
	}
}

func differences(a, b admin.Effect) (kinds []int) {
	switch {
	case a.Failed != b.Failed:
		return []int{failures}
	case a.Dropped != b.Dropped:
		return []int{drops}
	case len(a.Out) != len(b.Out):
		return []int{splits}
	}
	for i, same := range []func(x, y admin.Snapshot) bool{sameBody, sameHeaders, sameRoutes} {
		if !slices.EqualFunc(a.Out, b.Out, same) {
			kinds = append(kinds, bodies+i)
		}
	}
	return kinds
}

func sameBody(x, y admin.Snapshot) bool {
	return bytes.Equal(x.Body, y.Body) && (x.Body == nil) == (y.Body == nil)
}

func sameHeaders(x, y admin.Snapshot) bool { return maps.Equal(headerMap(x), headerMap(y)) }

func headerMap(e admin.Snapshot) map[string]string {
	m := map[string]string{}
	for _, header := range e.Headers {
		m[string(header[0])] = string(header[1])
	}
	return m
}

// sameRoutes relies on both being in the order of the source's channels.
func sameRoutes(x, y admin.Snapshot) bool {
	return slices.Equal(x.Routes, y.Routes) && slices.Equal(x.OptionalRoutes, y.OptionalRoutes)
}

// Print writes the examples, and then the counts.
func (t *Tally) Print(out io.Writer) {
	rows := [][]string{t.row("the same", t.Events-t.Different)}
	for kind, k := range t.kinds {
		rows = append(rows, t.row(kindNames[kind]+" differ", k.count))
		if len(k.examples) > 0 {
			fmt.Fprintf(out, "Where %s differ:\n", kindNames[kind])
		}
		for _, pair := range k.examples {
			printLines(out, "in", cli.EventLine(pair[0].In))
			printLines(out, "live", cli.OutcomeLines(pair[0])...)
			printLines(out, "candidate", cli.OutcomeLines(pair[1])...)
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintf(out, "Of %s sampled events:\n", humanize.Comma(int64(t.Events)))
	for _, line := range cli.Table(rows, 1) {
		fmt.Fprintln(out, " ", line)
	}
}

func (t *Tally) row(name string, count int) []string {
	return []string{name, humanize.Comma(int64(count)), fmt.Sprintf("%.1f%%", 100*float64(count)/float64(t.Events))}
}

func printLines(out io.Writer, label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(out, "  %-10s %s\n", label, cli.Clip(line, exampleWidth))
	}
}
