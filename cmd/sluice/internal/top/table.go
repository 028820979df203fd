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

// On a narrow terminal, names are first cut to wideName. Then columns are dropped, and last names are cut to narrowName.
const (
	wideName   = 28
	narrowName = 10
)

type column struct {
	title string
	cell  func(*live.Node) string
	// words marks a column of text. Those are aligned left, and come before all numbers.
	words bool
	// dropOrder says which columns a narrow terminal drops, the highest first. A column with 0 always stays.
	dropOrder int
}

var columns = []column{
	{title: "COMPONENT", words: true, cell: name},
	{title: "TYPE", words: true, dropOrder: 7, cell: func(n *live.Node) string { return n.Type }},
	{title: "CHANNELS", words: true, dropOrder: 8, cell: channels},
	{title: "STATE", words: true, cell: func(n *live.Node) string { return n.State }},
	{title: "IN/S", dropOrder: 4, cell: func(n *live.Node) string { return live.Short(n.In) }},
	{title: "OUT/S", cell: func(n *live.Node) string { return live.Short(n.Out) }},
	{title: "QUEUED", dropOrder: 3, cell: func(n *live.Node) string { return count(int64(n.Queued)) }},
	{title: "FILL", dropOrder: 1, cell: fill},
	{title: "LAG", dropOrder: 2, cell: func(n *live.Node) string { return cmp.Or(n.Lag, n.Oldest, n.Latency) }},
	{title: "FILTERED", dropOrder: 6, cell: func(n *live.Node) string { return count(n.Filtered) }},
	{title: "ERRORS", dropOrder: 5, cell: func(n *live.Node) string { return count(n.DeadLettered + n.Lost + n.FailedWrites) }},
}

func name(n *live.Node) string {
	if n.Source != "" {
		return "  ↳ " + n.Name
	}
	return fmt.Sprintf("%-7s %s", n.Kind, n.Name)
}

func channels(n *live.Node) string { return cli.Clip(strings.Join(n.Channels, ","), wideName) }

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
	return fmt.Sprintf("%d%%", int(*n.Fill*100))
}

// table returns a heading and a line for each node, within width if the columns that stay allow it.
func table(nodes []*live.Node, width int) []string {
	shown := slices.Clone(columns)
	nameWidth := width
	for {
		lines := layOut(nodes, shown, nameWidth)
		over := runewidth.StringWidth(lines[0]) - width
		nextToDrop := slices.MaxFunc(shown, func(a, b column) int { return cmp.Compare(a.dropOrder, b.dropOrder) }).dropOrder
		switch {
		case over <= 0 || nameWidth <= narrowName && nextToDrop == 0:
			return lines
		case nameWidth > wideName:
			nameWidth = wideName
		case nextToDrop > 0:
			shown = slices.DeleteFunc(shown, func(c column) bool { return c.dropOrder == nextToDrop })
		default:
			nameWidth--
		}
	}
}

func layOut(nodes []*live.Node, shown []column, nameWidth int) []string {
	rows := make([][]string, 1+len(nodes))
	words := 0
	for _, c := range shown {
		rows[0] = append(rows[0], c.title)
		if c.words {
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
