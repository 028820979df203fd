// Package csvscan splits CSV records into cells, writes them as JSON objects, and finds out how a file is laid out.
//
// It reads RFC 4180, and what people type besides: a quote inside a cell that does not start with one is text, and
// spaces may stand around a quoted cell. Unlike encoding/csv it takes a record line by line, as a growing file gives
// it, and allocates nothing once warm.
//
// Like its parent, this package is outside the compatibility promise.
package csvscan

import (
	"bytes"
	"errors"
	"fmt"
)

// MaxCells is the most cells that a record may have. A spreadsheet has at most 16,384 columns.
const MaxCells = 1 << 16

// The faults of a record. They quote nothing of it.
var (
	ErrOpenQuote    = errors.New("a quoted value is never closed; close it, and double each quote within it")
	ErrStrayQuote   = errors.New("text follows the closing quote of a value; double each quote within a quoted value")
	ErrTooManyCells = fmt.Errorf("it has more than %d values; check the separator", MaxCells)
)

// Dialect is how cells are written.
type Dialect struct {
	// Separator is not empty.
	Separator string
	// Quote is 0 if no cell is quoted.
	Quote byte
	// Trim removes the spaces around each cell that is not quoted.
	Trim bool
}

// Record holds the cells of one record, and keeps its buffers from one record to the next. Set its Dialect first.
type Record struct {
	Dialect
	text []byte // the cells, one after another
	ends []int  // of each cell in text
}

// Split replaces the record with the cells of text, which has no line ending. After [ErrOpenQuote], a caller that has
// more lines can go on with [Record.Continue].
func (r *Record) Split(text []byte) error {
	r.text = r.text[:0]
	r.ends = r.ends[:0]
	return r.scan(text, false)
}

// Continue adds a line feed and the next line to a record whose last quote is open.
func (r *Record) Continue(line []byte) error {
	r.text = append(r.text, '\n')
	return r.scan(line, true)
}

// Len returns the number of cells.
func (r *Record) Len() int { return len(r.ends) }

// Cell returns the text of cell i, which is valid until the record changes.
func (r *Record) Cell(i int) []byte {
	if i == 0 {
		return r.text[:r.ends[0]]
	}
	return r.text[r.ends[i-1]:r.ends[i]]
}

// Width returns the number of cells up to the last that is not blank. It is 0 for an empty row.
func (r *Record) Width() int {
	n := r.Len()
	for n > 0 && len(bytes.TrimSpace(r.Cell(n-1))) == 0 {
		n--
	}
	return n
}

// Names returns the cells up to the last that is not blank, without the spaces around them.
func (r *Record) Names() []string {
	names := make([]string, r.Width())
	for i := range names {
		names[i] = string(bytes.TrimSpace(r.Cell(i)))
	}
	return names
}

// Held returns how many bytes of memory the record's buffers take.
func (r *Record) Held() int { return cap(r.text) + 8*cap(r.ends) }

// scan adds the cells of rest, which starts a cell or, if quoted is set, is inside a quoted one.
func (r *Record) scan(rest []byte, quoted bool) error {
	for more := true; more; quoted = false {
		if len(r.ends) == MaxCells {
			return ErrTooManyCells
		}
		if !quoted {
			rest, quoted = r.cutOpeningQuote(rest)
		}
		if quoted {
			var err error
			rest, more, err = r.addQuoted(rest)
			if err != nil {
				return err
			}
		} else {
			rest, more = r.addPlain(rest)
		}
		r.ends = append(r.ends, len(r.text))
	}
	return nil
}

func (r *Record) cutOpeningQuote(cell []byte) (_ []byte, found bool) {
	text := r.skipSpaces(cell)
	if r.Quote == 0 || len(text) == 0 || text[0] != r.Quote {
		return cell, false
	}
	return text[1:], true
}

func (r *Record) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' && !r.atSeparator(text) {
		text = text[1:]
	}
	return text
}

func (r *Record) atSeparator(text []byte) bool {
	return len(text) >= len(r.Separator) && string(text[:len(r.Separator)]) == r.Separator
}

// addPlain adds a cell that is not quoted, and returns what follows its separator, if it has one.
func (r *Record) addPlain(text []byte) (rest []byte, more bool) {
	cell, rest, more := bytes.Cut(text, []byte(r.Separator))
	if r.Trim {
		cell = bytes.Trim(cell, " \t")
	}
	r.text = append(r.text, cell...)
	return rest, more
}

// addQuoted is addPlain for text that follows an opening quote.
func (r *Record) addQuoted(text []byte) (rest []byte, more bool, err error) {
	for {
		i := bytes.IndexByte(text, r.Quote)
		if i < 0 {
			r.text = append(r.text, text...)
			return nil, false, ErrOpenQuote
		}
		r.text = append(r.text, text[:i]...)
		text = text[i+1:]
		if len(text) == 0 || text[0] != r.Quote {
			break
		}
		r.text = append(r.text, r.Quote)
		text = text[1:]
	}
	text = r.skipSpaces(text)
	switch {
	case len(text) == 0:
		return nil, false, nil
	case r.atSeparator(text):
		return text[len(r.Separator):], true, nil
	}
	return nil, false, ErrStrayQuote
}
