package cli

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table returns a line for each row of printable cells. It aligns the first left columns left, and the others right.
func Table(rows [][]string, left int) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if i < left {
				cells[i] = runewidth.FillRight(cell, widths[i])
			} else {
				cells[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		lines[n] = strings.Join(cells, "  ")
	}
	return lines
}
