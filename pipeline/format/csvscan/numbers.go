package csvscan

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
)

// cellKind is what a cell seems to hold. Few names of columns are numbers, except for years.
type cellKind uint8

const (
	blankCell cellKind = iota
	wordCell
	yearCell
	numberCell // or a date
)

var (
	yearSyntax    = regexp.MustCompile(`^(19|20)\d\d$`)
	decimalSyntax = regexp.MustCompile(`^\s*([-+]?[\d.]+(,\d+)?)?\s*$`)
)

func (k cellKind) isNumeric() bool { return k == yearCell || k == numberCell }

func (r *Record) kinds() []cellKind {
	kinds := make([]cellKind, r.Len())
	for i := range kinds {
		kinds[i] = kindOf(r.Cell(i))
	}
	return kinds
}

// kindOf takes a cell for a number if it starts as one, and is not mostly letters, as "2FA" is.
func kindOf(cell []byte) cellKind {
	cell = bytes.Trim(cell, " \t+-$€£")
	switch {
	case len(cell) == 0:
		return blankCell
	case cell[0] < '0' || cell[0] > '9':
		return wordCell
	case yearSyntax.Match(cell):
		return yearCell
	}
	lead := 0 // of the digits over the letters
	for _, c := range string(cell) {
		if unicode.IsDigit(c) {
			lead++
		} else if unicode.IsLetter(c) {
			lead--
		}
	}
	if lead < 0 {
		return wordCell
	}
	return numberCell
}

// standsAbove reports whether the first row has a cell of one kind above a cell of another in the second row.
func standsAbove(rows []row, upper, lower cellKind) bool {
	if len(rows) < 2 {
		return false
	}
	for i := range min(len(rows[0].kinds), len(rows[1].kinds)) {
		if rows[0].kinds[i] == upper && rows[1].kinds[i] == lower {
			return true
		}
	}
	return false
}

// isLikeRecord reports whether the first row has numbers, and no word or year that names a column of numbers.
func isLikeRecord(rows []row) bool {
	namesNumbers := standsAbove(rows, wordCell, numberCell) || standsAbove(rows, wordCell, yearCell)
	namesYears := standsAbove(rows, yearCell, numberCell) && !slices.Contains(rows[0].kinds, numberCell)
	return rows[0].hasNumber && !namesNumbers && !namesYears
}

// avoidNumbers returns an earlier header in place of one that has numbers: the row above it if that is as long, as
// "Region,," is, and otherwise the first row, so that no line is skipped.
func avoidNumbers(rows []row, header int) int {
	if header == 0 || !rows[header].hasNumber {
		return header
	}
	if above := rows[header-1]; !above.hasNumber && above.cells >= rows[header].width {
		return header - 1
	}
	return 0
}

// areDecimals reports whether each line is empty or one number.
func areDecimals(lines [][]byte) bool {
	return !slices.ContainsFunc(lines, func(line []byte) bool { return !decimalSyntax.Match(line) })
}
