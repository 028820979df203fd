package csvscan

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
)

// usualSeparators is in order of preference. Values often hold commas, and seldom tabs, so where two separators fit a
// file equally well, the rarer one is meant.
var usualSeparators = []string{"\t", ";", ",", "|"}

// DeclaredSeparator returns the separator that a spreadsheet's first line, such as "sep=;", declares, or "".
func DeclaredSeparator(line []byte) string {
	const prefix = "sep="
	text := strings.Trim(string(line), `"`)
	if len(text) <= len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return ""
	}
	return string([]rune(text[len(prefix):])[0])
}

// Layout is how a file is laid out.
type Layout struct {
	Separator string
	// First is the index of the first line of the first row. Header and Data are those of the row that seems to name
	// the columns, and of the line after that row. In a file with no row, all three are the number of lines.
	First, Header, Data int
	// Records says that a row follows the header.
	Records bool
	// Numbers says that the header has a number or a date, so it may be a record instead.
	Numbers bool
	// LikeRecord says that its numbers stand where those of the next row do, so that it probably is a record.
	LikeRecord bool
	// Titles is how many rows come before the header.
	Titles int
	// Narrow says that the header has one name and the next row several values, so it may be a title instead.
	Narrow bool
	// DecimalCommas says that the file is one column, in which the commas are those of numbers such as 1,5.
	DecimalCommas bool
}

// FindLayout finds the separator and the header among the first lines of a file, which have no line endings.
// If the dialect has a separator, no other is tried. Unless titles is set, the header is the first row.
func FindLayout(lines [][]byte, dialect Dialect, titles bool) Layout {
	from := 0
	if len(lines) > 0 && DeclaredSeparator(lines[0]) != "" {
		dialect.Separator = cmp.Or(dialect.Separator, DeclaredSeparator(lines[0]))
		from = 1
	}
	if dialect.Separator == "" {
		dialect.Separator = findSeparator(lines, dialect)
	}
	rows := rowsOf(lines, from, dialect)
	if len(rows) == 0 {
		return Layout{Separator: dialect.Separator, First: len(lines), Header: len(lines), Data: len(lines)}
	}
	header := 0
	if titles {
		header = avoidNumbers(rows, findHeader(rows))
	}
	return Layout{
		Separator: dialect.Separator, First: rows[0].start, Header: rows[header].start, Data: rows[header].end,
		Records: header+1 < len(rows), Numbers: rows[header].hasNumber, LikeRecord: isLikeRecord(rows[header:]), Titles: header,
		Narrow:        header+1 < len(rows) && rows[header].width == 1 && rows[header+1].width > 1,
		DecimalCommas: titles && dialect.Separator == "," && rows[header].cells == 1 && areDecimals(lines[rows[header].end:]),
	}
}

// row describes a record that is not empty.
type row struct {
	start, end   int // indexes of lines
	cells, width int // as Record.Len and Record.Width
	blanks       int
	hasNumber    bool
	kinds        []cellKind
}

// rowsOf splits the lines from an index on. A line with a stray quote counts as a row of one cell.
func rowsOf(lines [][]byte, from int, dialect Dialect) (rows []row) {
	record := Record{Dialect: dialect}
	for start := from; start < len(lines); {
		end := start + 1
		err := record.Split(lines[start])
		for ; errors.Is(err, ErrOpenQuote) && end < len(lines); end++ {
			err = record.Continue(lines[end])
		}
		if err != nil {
			end = start + 1
			rows = append(rows, row{start: start, end: end, cells: 1, width: 1})
		} else if record.Width() > 0 {
			kinds := record.kinds()
			rows = append(rows, row{start, end, record.Len(), record.Width(), record.blanks(), slices.ContainsFunc(kinds, cellKind.isNumeric), kinds})
		}
		start = end
	}
	return rows
}

func (r *Record) blanks() (n int) {
	for i := range r.Len() {
		if len(bytes.TrimSpace(r.Cell(i))) == 0 {
			n++
		}
	}
	return n
}

// findSeparator returns the one that splits the most rows, or of those the one that splits the most rows alike.
func findSeparator(lines [][]byte, dialect Dialect) string {
	best := ","
	var bestScore [2]int
	for _, separator := range usualSeparators {
		dialect.Separator = separator
		rows := rowsOf(lines, 0, dialect)
		cells := usualCells(rows)
		var split, alike int
		for _, r := range rows {
			if r.cells > 1 {
				split += r.end - r.start
			}
			if r.cells == cells {
				alike++
			}
		}
		if score := [2]int{split, alike}; split > 0 && slices.Compare(score[:], bestScore[:]) > 0 {
			best = separator
			bestScore = score
		}
	}
	return best
}

// usualCells returns the length of row, above 1, that accounts for the most cells, or 0 if no row is that long.
func usualCells(rows []row) (usual int) {
	cells := map[int]int{}
	for _, r := range rows {
		if r.cells == 1 {
			continue
		}
		cells[r.cells] += r.cells
		if cells[r.cells] >= cells[usual] {
			usual = r.cells
		}
	}
	return usual
}

// findHeader returns the index of the first row that is not a title. In doubt it takes the earlier row, since the
// rows above the header are not read.
func findHeader(rows []row) int {
	first := slices.IndexFunc(rows, func(r row) bool { return r.width > 1 })
	if first < 0 || first > 0 && !isTable(rows[first:]) {
		return 0
	}
	cells := usualCells(rows)
	full := slices.IndexFunc(rows, func(r row) bool { return r.width >= cells })
	if full <= first || rows[full].hasNumber {
		return first
	}
	// A narrow row comes before a full row of words. It is a note, such as "Exported,2026-01-02", or a short header.
	setApart := rows[full-1].end < rows[full].start
	numbersFollow := slices.ContainsFunc(rows[full+1:], func(r row) bool { return r.hasNumber })
	sparse := rows[first].cells < cells || 2*rows[first].blanks >= cells
	if setApart || rows[first].hasNumber || numbersFollow && sparse {
		return full
	}
	return first
}

// isTable tells rows of several columns from a single column in which some values hold the separator.
func isTable(rows []row) bool {
	split := 0
	for _, r := range rows {
		if r.cells > 1 {
			split++
		}
	}
	return 2*split > len(rows)
}
