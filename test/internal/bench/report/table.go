// Package report prints a benchmark's figures as Markdown.
package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Figure is something that is measured. Its value is its heading.
type Figure string

// Figures are those of one run.
type Figures map[Figure]float64

// A Row is the runs of one program.
type Row struct {
	Name string
	Runs []Figures
}

func (r Row) sorted(f Figure) (values []float64) {
	for _, run := range r.Runs {
		values = append(values, run[f])
	}
	slices.Sort(values)
	return values
}

func (r Row) median(f Figure) float64 {
	values := r.sorted(f)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// A Column makes a cell from a row and the table's first row.
type Column struct {
	heading string
	cell    func(row, first Row) string
}

// Median shows a figure's median.
func Median(f Figure) Column {
	return Column{string(f), func(row, _ Row) string { return number(row.median(f)) }}
}

// Range shows a figure's least and greatest values.
func Range(f Figure) Column {
	return Column{"Range", func(row, _ Row) string {
		values := row.sorted(f)
		return number(values[0]) + "–" + number(values[len(values)-1])
	}}
}

// Ratio shows the first row's median divided by each other row's.
func Ratio(heading string, f Figure) Column {
	return Column{heading, func(row, first Row) string {
		if row.Name == first.Name {
			return ""
		}
		return number(first.median(f)/row.median(f)) + "×"
	}}
}

// Table returns a Markdown table. Each row must have a run.
func Table(columns []Column, rows []Row) string {
	var table strings.Builder
	line := func(name string, cell func(Column) string) {
		table.WriteString("| " + name)
		for _, c := range columns {
			table.WriteString(" | " + cell(c))
		}
		table.WriteString(" |\n")
	}
	line("", func(c Column) string { return c.heading })
	line("---", func(Column) string { return "--:" })
	for _, row := range rows {
		line(row.Name, func(c Column) string { return c.cell(row, rows[0]) })
	}
	return table.String()
}

// number keeps three digits, and at most two decimals.
func number(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	unit := math.Pow10(int(math.Log10(x)) - 2)
	return humanize.Commaf(math.Round(x/unit) * unit)
}
