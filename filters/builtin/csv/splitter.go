package csv

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// otherSeparators are named as the fix for a record that commas do not fit, unless the config names a separator.
var otherSeparators = []string{"\t", ";", "|"}

var decimalComma = regexp.MustCompile(`^\s*[-+]?[\d.]+,\d+\s*$`)

// otherSeparatorError is the separator that a record has in place of the comma.
type otherSeparatorError string

func (e otherSeparatorError) Error() string {
	return fmt.Sprintf("the values are separated by %q, not by commas; set separator = %[1]q", string(e))
}

// splitter splits records.
type splitter struct {
	record, trial, trimmed csvscan.Record
	isDefault              bool // the config names no separator
	columns                int  // or 0 if that is not known
}

func newSplitter(dialect csvscan.Dialect, columns int) splitter {
	isDefault := dialect.Separator == "" && columns != 1
	if dialect.Separator == "" {
		dialect.Separator = ","
	}
	s := splitter{isDefault: isDefault, columns: columns}
	s.record.Dialect = dialect
	s.trial.Dialect = dialect
	s.trimmed.Dialect = dialect
	s.trimmed.Trim = true
	return s
}

// split returns the cells of text, which are valid until the next call.
func (s *splitter) split(text []byte) (*csvscan.Record, error) {
	err := s.record.Split(text)
	if !s.isDefault {
		return &s.record, err
	}
	if s.columns > 1 && (err != nil || !s.fits(&s.record)) {
		if other := s.otherSeparator(text, err); other != "" {
			return nil, otherSeparatorError(other)
		}
	}
	if err == nil && hasSpacedCommas(text, s.record.Quote) {
		return &s.trimmed, s.trimmed.Split(text)
	}
	return &s.record, err
}

// hasSpacedCommas reports whether a record is written as people type one, with a space after each comma that no quoted
// value follows.
func hasSpacedCommas(text []byte, quote byte) bool {
	quoted := false
	spaced := false
	for i := 0; i+1 < len(text); i++ {
		switch {
		case text[i] == quote:
			quoted = !quoted
		case quoted, text[i] != ',', text[i+1] == quote:
		case text[i+1] == ' ':
			spaced = true
		default:
			return false
		}
	}
	return spaced
}

// fits reports whether a record has a cell for each column, and only blank ones besides.
func (s *splitter) fits(record *csvscan.Record) bool {
	return record.Len() >= s.columns && record.Width() <= s.columns
}

// otherSeparator returns the one that plainly gives the columns, or "". The comma, whose error is given, does not.
func (s *splitter) otherSeparator(text []byte, commaErr error) string {
	for _, separator := range otherSeparators {
		s.trial.Separator = separator
		if bytes.IndexByte(text, separator[0]) < 0 || s.trial.Split(text) != nil || !s.fits(&s.trial) {
			continue
		}
		if commaErr != nil || s.record.Len() < s.columns || hasOnlyDecimalCommas(&s.trial) {
			return separator
		}
	}
	return ""
}

func hasOnlyDecimalCommas(record *csvscan.Record) bool {
	for i := range record.Len() {
		if cell := record.Cell(i); bytes.IndexByte(cell, ',') >= 0 && !decimalComma.Match(cell) {
			return false
		}
	}
	return true
}
