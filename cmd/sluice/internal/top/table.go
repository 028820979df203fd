package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
)

// A name is cut to wideName before any column goes, and to narrowName once all that may go have gone.
const wideName, narrowName = 28, 10

type column struct {
	title string
	cell  func(*live.Node) string
	// words are aligned left, and come before all numbers.
	words bool
	// spare orders the columns that a narrow terminal does without, the highest first. With 0 it stays.
	spare int
}

var columns = []column{
	{title: "COMPONENT", words: true, cell: name},
	{title: "TYPE", words: true, spare: 7, cell: func(n *live.Node) string { return n.Type }},
	{title: "CHANNELS", words: true, spare: 8, cell: func(n *live.Node) string { return cli.Clip(strings.Join(n.Channels, ","), wideName) }},
	{title: "STATE", words: true, cell: func(n *live.Node) string { return n.State }},
	{title: "IN/S", spare: 4, cell: func(n *live.Node) string { return live.Short(n.In) }},
	{title: "OUT/S", cell: func(n *live.Node) string { return live.Short(n.Out) }},
	{title: "QUEUED", spare: 3, cell: func(n *live.Node) string { return count(int64(n.Queued)) }},
	{title: "FILL", spare: 1, cell: fill},
	{title: "LAG", spare: 2, cell: func(n *live.Node) string { return cmp.Or(n.Lag, n.Oldest, n.Latency) }},
	{title: "FILTERED", spare: 6, cell: func(n *live.Node) string { return count(n.Filtered) }},
	{title: "ERRORS", spare: 5, cell: func(n *live.Node) string { return count(n.DeadLettered + n.Lost + n.FailedWrites) }},
}

func name(n *live.Node) string {
	if n.Source != "" {
		return "  ↳ " + n.Name
	}
	return fmt.Sprintf("%-7s %s", n.Kind, n.Name)
}

func count(n int64) string {
	if n == 0 {
		return ""
	}
	return live.Short(float64(n))
}

func fill(n *live.Node) string {
	if n.Fill == nil {
		return ""
	}
	return fmt.Sprintf("%d%%", int(100**n.Fill))
}

// table returns a heading and a line for each node, within width if the columns that stay allow it.
func table(nodes []*live.Node, width int) []string {
	shown, nameWidth := slices.Clone(columns), width
	for {
		lines := layOut(nodes, shown, nameWidth)
		over := runewidth.StringWidth(lines[0]) - width
		sparest := slices.MaxFunc(shown, func(a, b column) int { return cmp.Compare(a.spare, b.spare) }).spare
		switch {
		case over <= 0 || nameWidth <= narrowName && sparest == 0:
			return lines
		case nameWidth > wideName:
			nameWidth = wideName
		case sparest > 0:
			shown = slices.DeleteFunc(shown, func(c column) bool { return c.spare == sparest })
		default:
			nameWidth--
		}
	}
}

func layOut(nodes []*live.Node, shown []column, nameWidth int) []string {
	rows, words := make([][]string, 1+len(nodes)), 0
	for _, c := range shown {
		if rows[0] = append(rows[0], c.title); c.words {
			words++
		}
		for i, n := range nodes {
			rows[i+1] = append(rows[i+1], cmp.Or(cli.Printable(c.cell(n)), "-"))
		}
	}
	for _, row := range rows[1:] {
		row[0] = runewidth.Truncate(row[0], nameWidth, "…")
	}
	return cli.Table(rows, words)
}
