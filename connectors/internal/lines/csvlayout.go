package lines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// The layout is taken from the first headLines lines after those to skip, or from the first headBytes.
const (
	headLines = 100
	headBytes = 4 << 20
)

const defaultMaxLines = 1000

// CSV holds the keys of the format "csv".
type CSV struct {
	// Separator is empty to find it out.
	Separator string `toml:"separator"`
	// Quote is nil for the double quote, and empty for none.
	Quote   *string  `toml:"quote"`
	Columns []string `toml:"columns"`
	// Header says whether a row names the columns. If it is nil, one does unless Columns is set.
	Header *bool `toml:"header"`
	// SkipLines is how many lines precede the first row. If it is nil, titles above the header are recognized.
	SkipLines *int `toml:"skip_lines" min:"0" max:"10000"`
	MaxLines  int  `toml:"max_lines" default:"1000" min:"1" max:"100000"`
}

func (c *CSV) check() error {
	switch {
	case c == nil:
		return nil
	case c.Quote != nil && (len(*c.Quote) > 1 || strings.ContainsAny(*c.Quote, " \r\n")):
		return pipeline.KeyErrorf("csv", `quote must be one character, such as "'", or "" if no value is quoted`)
	case c.Separator == `\t`:
		return pipeline.KeyErrorf("csv", `the separator is a backslash and a t; for a tab, write "\t" in double quotes`)
	case strings.ContainsAny(c.Separator, "\r\n") || c.quote() != 0 && strings.IndexByte(c.Separator, c.quote()) >= 0:
		return pipeline.KeyErrorf("csv", `the separator cannot hold a line break or the quote; write one like ";"`)
	}
	return nil
}

func (c *CSV) quote() byte {
	switch {
	case c.Quote == nil:
		return '"'
	case *c.Quote == "":
		return 0
	}
	return (*c.Quote)[0]
}

func (c *CSV) hasHeader() bool {
	if c.Header == nil {
		return len(c.Columns) == 0
	}
	return *c.Header
}

func (c *CSV) linesToSkip() int {
	if c.SkipLines == nil {
		return 0
	}
	return *c.SkipLines
}

func newCSVFile(keys *CSV) *csvFile {
	c := new(csvFile)
	if keys != nil {
		c.CSV = *keys
	}
	c.MaxLines = cmp.Or(c.MaxLines, defaultMaxLines)
	return c
}

// CSVLayout is what the start of a CSV file has shown. The zero value says that it is not known.
type CSVLayout struct {
	Separator string `json:"separator"`
	// Header is the text of the row that names the columns, if there is one.
	Header string `json:"header,omitempty"`
	// Start is the offset of the first line that may be a record.
	Start int64 `json:"start,omitempty"`
}

// useLayout prepares for the records of the layout in the state. The config's keys go before what it says.
func (s *Splitter) useLayout() {
	c := s.csv
	layout := s.state.CSV
	separator := cmp.Or(c.Separator, layout.Separator)
	padded := strings.Count(layout.Header, separator+" ")
	c.record.Dialect = csvscan.Dialect{
		Separator: separator, Quote: c.quote(),
		Trim: padded > 0 && padded == strings.Count(layout.Header, separator),
	}
	names := c.Columns
	if len(names) == 0 {
		names = c.namesIn(layout.Header, separator)
	}
	c.columns = csvscan.NewColumns(names)
	c.width = len(names)
}

// namesIn returns the names in a header. If its quotes are wrong, they are taken as part of the names.
func (c *csvFile) namesIn(header, separator string) []string {
	record := csvscan.Record{Dialect: csvscan.Dialect{Separator: separator, Quote: c.quote()}}
	if record.Split([]byte(header)) != nil {
		record.Quote = 0
		_ = record.Split([]byte(header)) // too many cells leave as many names as can be used
	}
	return record.Names()
}

func (c *csvFile) awaitsLayout() bool { return c.columns == nil && len(c.held.lines) > 0 && !c.tooFew }

// addToHead holds one of the first lines, until there are enough to show the layout.
func (s *Splitter) addToHead(b *pipeline.Batch, text []byte, l *line) {
	c := s.csv
	if len(c.held.lines) == 0 && bytes.IndexByte(text, 0) >= 0 {
		s.emit(b, text, l.place).Fail(fmt.Sprintf("the line at offset %d has NUL bytes, so it is not CSV in UTF-8; "+
			`if the file was saved as UTF-16 or "Unicode Text", set the source's encoding to "UTF-16LE"`, l.offset))
		return
	}
	if len(text) == 0 && len(c.held.lines) == c.linesToSkip() { // empty lines before the first row tell nothing
		return
	}
	c.held.push(text, l)
	c.tooFew = false
	if rows := len(c.held.lines) - c.linesToSkip(); rows >= headLines || len(c.held.text) >= headBytes {
		s.findLayout(b, true)
	}
}

// findLayout takes the layout from the held lines, and adds their records. Unless final is set, it waits for a record:
// a row with none below it may be a title.
func (s *Splitter) findLayout(b *pipeline.Batch, final bool) {
	c := s.csv
	skip := min(c.linesToSkip(), len(c.held.lines))
	var head [][]byte
	for _, l := range c.held.lines[skip:] {
		head = append(head, l.text)
	}
	found := csvscan.FindLayout(head, csvscan.Dialect{Separator: c.Separator, Quote: c.quote()}, c.SkipLines == nil)
	if found.DecimalCommas && c.Separator == "" && len(c.Columns) <= 1 {
		found.Separator = ";" // as in the sheets of several columns that have such numbers
	}
	layout := CSVLayout{Separator: found.Separator, Header: string(c.held.join(skip+found.Header, skip+found.Data))}
	names := c.namesIn(layout.Header, layout.Separator)
	first := found.Data
	switch {
	case found.First == len(head): // there is no row
		c.tooFew = true
		if final {
			c.held.drop(len(c.held.lines))
		}
		return
	case !c.hasHeader() && !slices.EqualFunc(names, c.Columns, strings.EqualFold):
		layout.Header = ""
		first = found.First
	case found.Numbers && c.continues(s.state.PreviousCSV, names):
		layout = s.state.PreviousCSV
		first = found.First
	case !found.Records && !final:
		c.tooFew = true
		return
	case found.LikeRecord && c.Header == nil && len(c.Columns) == 0:
		layout.Header = ""
		first = found.First
		s.warn("the first row of a CSV file has numbers, so it is read as a record and the columns are numbered; " +
			"set csv.columns to name them, or csv.header = true if that row is the header")
	default:
		s.reportHeader(found)
	}
	layout.Start = 0
	if skip+first > 0 {
		layout.Start = c.held.lines[skip+first-1].next
	}
	s.state.CSV = layout
	s.state.PreviousCSV = CSVLayout{}
	s.useLayout()
	c.held.drop(skip + first)
	s.scanHeld(b)
}

// reportHeader logs what was skipped to get to the header, and any doubt that the config does not settle.
func (s *Splitter) reportHeader(found csvscan.Layout) {
	c := s.csv
	if found.Titles > 0 {
		s.warn("lines above the header of a CSV file were skipped as titles; if that is wrong, set csv.skip_lines", "lines", found.Titles)
	}
	switch {
	case found.Numbers && c.Header == nil && len(c.Columns) == 0:
		s.warn("the header of a CSV file has numbers; if it is a record, set csv.header = false, and otherwise true")
	case found.Narrow && !found.DecimalCommas && c.SkipLines == nil:
		s.warn("the header of a CSV file has one name, but the next row has more values; if it is a title, set csv.skip_lines")
	}
}

func (s *Splitter) warn(message string, args ...any) {
	if s.Warn != nil {
		s.Warn(message, args...)
	}
}

// continues reports whether a row fits the columns of an earlier file, and has none of their names.
func (c *csvFile) continues(previous CSVLayout, row []string) bool {
	if previous.Header == "" {
		return false
	}
	names := c.namesIn(previous.Header, previous.Separator)
	isName := map[string]bool{}
	for _, name := range names {
		isName[name] = name != ""
	}
	return len(row) <= len(names) && !slices.ContainsFunc(row, func(cell string) bool { return isName[cell] })
}

// LacksLayout reports whether the splitter reads CSV and has yet to learn how the file is laid out.
func (s *Splitter) LacksLayout() bool { return s.csv != nil && s.csv.columns == nil }

// Follow says that the stream has replaced another, as rotation does. If it has no header, it gets that one's columns.
func (s *Splitter) Follow(previous State) { s.state.PreviousCSV = previous.CSV }

// ReadLayout learns the layout of a CSV file whose start the splitter was not given. file is its content from offset
// 0, and is read only if that is needed.
func (s *Splitter) ReadLayout(file func() io.Reader) error {
	if !s.LacksLayout() || s.Offset() == 0 || len(s.csv.held.lines) > 0 {
		return nil
	}
	head := s.keys.Resume(0, nil, State{PreviousCSV: s.state.PreviousCSV})
	head.Warn = s.Warn
	discarded := pipeline.NewBatch()
	defer discarded.Release()
	content := io.LimitReader(file(), 2*headBytes)
	buffer := make([]byte, 16<<10)
	for head.LacksLayout() {
		n, err := content.Read(buffer)
		head.Split(discarded, buffer[:n], unlimited)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if head.LacksLayout() {
		head.findLayout(discarded, true)
	}
	if !head.LacksLayout() {
		s.state.CSV = head.state.CSV
		s.state.EndsInCR = head.state.EndsInCR
		s.useLayout()
	}
	return nil
}
