package top

import (
	"fmt"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
)

const (
	bold    = "\x1b[1m"
	inverse = "\x1b[7m"
	green   = "\x1b[32m"
	reset   = "\x1b[m"
)

var styles = map[live.Level]string{live.Quiet: "\x1b[2m", live.Warn: "\x1b[33m", live.Bad: "\x1b[31m"}

// maxCauseLines keeps a long error from pushing the table off the screen.
const maxCauseLines = 3

// line is printable text, and the escape sequence that colours it.
type line struct{ text, style string }

// render lays a view out for a width: the verdict, the totals, the findings and the table.
func render(v live.View, width int) []line {
	verdict := line{cli.Printable(v.Verdict), bold + styles[v.Level]}
	if v.Level == live.OK {
		verdict.style += green
	}
	t := v.Total
	totals := fmt.Sprintf("up %s, in %s/s, out %s/s, queued %s, dead letters %s, lost %s",
		v.Uptime, live.Short(t.In), live.Short(t.Out),
		live.Short(float64(t.Queued)), live.Short(float64(t.DeadLetters)), live.Short(float64(t.Lost)))
	lines := []line{verdict, {text: totals}, {}}

	for _, f := range v.Findings {
		for _, text := range wrap(f.Text, width, math.MaxInt) {
			lines = append(lines, line{text, styles[f.Level]})
		}
		for _, text := range wrap(f.Cause, width-2, maxCauseLines) {
			lines = append(lines, line{text: "  " + text})
		}
	}
	if len(v.Findings) > 0 {
		lines = append(lines, line{})
	}

	rows := table(v.Nodes, width)
	lines = append(lines, line{rows[0], inverse})
	for i, n := range v.Nodes {
		lines = append(lines, line{rows[i+1], styles[n.Level]})
	}
	return lines
}

// wrap makes text printable, and breaks it between words where it can. The last line it may make takes all the rest.
func wrap(text string, width, most int) (lines []string) {
	text = cli.Printable(text)
	for text != "" {
		head := runewidth.Truncate(text, width, "")
		if head == text || head == "" || len(lines) == most-1 {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:len(head)+1], ' '); space > 0 {
			head = text[:space]
		}
		lines = append(lines, head)
		text = strings.TrimLeft(text[len(head):], " ")
	}
	return lines
}
