package lines

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// csvFile turns the lines of a CSV file into records.
type csvFile struct {
	CSV
	columns *csvscan.Columns // nil until the layout is known (csvlayout.go)
	width   int              // how many columns have names
	record  csvscan.Record
	object  []byte

	// held has the first lines until the layout is known, and then those from the start of an unfinished record.
	held    heldLines
	scanned int  // how many of them are in record, whose last quote is open
	tooFew  bool // they were found not to show the layout
}

// heldLines is a queue of lines in one buffer.
type heldLines struct {
	text  []byte
	lines []heldLine
}

type heldLine struct {
	text         []byte
	offset, next int64
}

func (h *heldLines) push(text []byte, l *line) {
	start := len(h.text)
	h.text = append(h.text, text...)
	h.lines = append(h.lines, heldLine{h.text[start:], l.offset, l.next})
}

// drop removes the first n lines.
func (h *heldLines) drop(n int) {
	if n == len(h.lines) {
		h.text = emptied(h.text)
		h.lines = h.lines[:0]
		return
	}
	for _, l := range h.lines[:n] {
		h.text = h.text[len(l.text):]
	}
	h.lines = h.lines[n:]
}

func (h *heldLines) join(from, to int) []byte {
	var texts [][]byte
	for _, l := range h.lines[from:to] {
		texts = append(texts, l.text)
	}
	return bytes.Join(texts, []byte("\n"))
}

// addRow adds a line of a CSV file, which may be empty.
func (s *Splitter) addRow(b *pipeline.Batch, text []byte, l *line) {
	c := s.csv
	switch {
	case c.columns == nil:
		s.addToHead(b, text, l)
	case l.offset < s.state.CSV.Start:
	case c.scanned == 0 && c.record.Split(text) == nil:
		s.emitRecord(b, l.offset)
	default:
		c.held.push(text, l)
		s.scanHeld(b)
	}
}

// scanHeld adds the records that end among the held lines.
func (s *Splitter) scanHeld(b *pipeline.Batch) {
	c := s.csv
	for c.scanned < len(c.held.lines) {
		l := c.held.lines[c.scanned]
		var err error
		if c.scanned == 0 {
			err = c.record.Split(l.text)
		} else {
			err = c.record.Continue(l.text)
		}
		c.scanned++
		open := errors.Is(err, csvscan.ErrOpenQuote)
		switch {
		case l.next-c.held.lines[0].offset > int64(s.rawLimit+framing):
			s.failFirstHeld(b, fmt.Errorf("a quoted value goes on past %d bytes; close its quote, or raise the source's max_event_size", s.limit))
		case open && c.scanned >= c.MaxLines:
			s.failFirstHeld(b, fmt.Errorf("a quoted value goes on past %d lines; close its quote, or raise the source's csv.max_lines", c.MaxLines))
		case open:
		case c.scanned > 1 && (err != nil || c.joinsTwoRows()):
			s.failFirstHeld(b, csvscan.ErrOpenQuote)
		case err != nil:
			s.failFirstHeld(b, err)
		default:
			s.emitRecord(b, c.held.lines[0].offset)
			c.held.drop(c.scanned)
			c.scanned = 0
		}
	}
}

// joinsTwoRows reports whether a record of several lines seems to come from two stray quotes: it does not fit the
// columns, and its first line alone does.
func (c *csvFile) joinsTwoRows() bool {
	return c.record.Len() != c.width && 1+bytes.Count(c.held.lines[0].text, []byte(c.record.Separator)) == c.width
}

// failFirstHeld fails the first line of a record. The other held lines are then due to be scanned as records of their
// own, so that a stray quote costs one row.
func (s *Splitter) failFirstHeld(b *pipeline.Batch, err error) {
	c := s.csv
	first := c.held.lines[0]
	s.emit(b, first.text, place{offset: first.offset}).Fail(fmt.Sprintf("the CSV record at offset %d: %v", first.offset, err))
	c.held.drop(1)
	c.scanned = 0
}

// abandonRecord fails an unfinished record, and adds the rows that its open quote took in.
func (s *Splitter) abandonRecord(b *pipeline.Batch) {
	for s.csv.scanned > 0 {
		s.failFirstHeld(b, csvscan.ErrOpenQuote)
		s.scanHeld(b)
	}
}

func (s *Splitter) emitRecord(b *pipeline.Batch, offset int64) {
	c := s.csv
	if c.record.Width() == 0 {
		return
	}
	object := c.columns.AppendObject(c.object, &c.record)
	s.emit(b, object, place{offset: offset})
	c.object = emptied(object)
}

func (s *Splitter) expireRows(b *pipeline.Batch) {
	if s.csv.columns == nil {
		s.findLayout(b, false)
	} else {
		s.abandonRecord(b)
	}
}

func (s *Splitter) finishRows(b *pipeline.Batch) {
	if s.csv.columns == nil {
		s.findLayout(b, true)
	}
	s.abandonRecord(b)
}

// reset drops the held lines, and keeps the layout.
func (c *csvFile) reset() {
	c.held = heldLines{}
	c.scanned = 0
	c.record = csvscan.Record{Dialect: c.record.Dialect}
	c.object = nil
}
