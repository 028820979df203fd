package csv

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// otherSeparators are tried on a record that commas do not fit, unless the config names a separator.
var otherSeparators = []string{"\t", ";", "|"}

// splitter splits records. It judges each on its own, since batches come in any order and may mix files.
type splitter struct {
	record, trial, trimmed csvscan.Record
	detects                bool
	columns                int // or 0 if that is not known
}

func newSplitter(dialect csvscan.Dialect, columns int) splitter {
	detects := dialect.Separator == "" && columns != 1
	if dialect.Separator == "" {
		dialect.Separator = ","
	}
	s := splitter{detects: detects, columns: columns}
	s.record.Dialect = dialect
	s.trial.Dialect = dialect
	s.trimmed.Dialect = dialect
	s.trimmed.Trim = true
	return s
}

// split returns the cells of text, which are valid until the next call.
func (s *splitter) split(text []byte) (*csvscan.Record, error) {
	err := s.record.Split(text)
	if !s.detects {
		return &s.record, err
	}
	for _, separator := range otherSeparators {
		if bytes.IndexByte(text, separator[0]) < 0 {
			continue
		}
		s.trial.Separator = separator
		if s.trial.Split(text) == nil && s.trial.Len() > 1 && s.prefersTrial(text, err) {
			return &s.trial, nil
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

// prefersTrial reports whether another separator fits a text better than the comma, whose error is given.
func (s *splitter) prefersTrial(text []byte, commaErr error) bool {
	switch {
	case commaErr != nil:
		return s.columns == 0 || s.fits(&s.trial)
	case s.record.Len() == 1:
		return true
	case s.columns == 0:
		return hasOnlyDecimalCommas(text)
	}
	return s.fits(&s.trial) && (!s.fits(&s.record) || hasOnlyDecimalCommas(text))
}

// fits reports whether a record has a cell for each column, and only blank ones besides.
func (s *splitter) fits(record *csvscan.Record) bool {
	return record.Len() >= s.columns && record.Width() <= s.columns
}

func hasOnlyDecimalCommas(text []byte) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'0' <= 9 }
	for i, c := range text {
		if c == ',' && (!isDigit(i-1) || !isDigit(i+1)) {
			return false
		}
	}
	return true
}
