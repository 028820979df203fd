package lookup

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-stream/sluice/filters/builtin/internal/tablefile"
)

// textOf returns a file's text from its start, with no byte order mark, and with LF for every line end.
func textOf(content *io.SectionReader) io.Reader {
	return &lineFeeds{from: transform.NewReader(tablefile.FromStart(content), unicodetext.BOMOverride(transform.Nop))}
}

// lineFeeds turns CR and CRLF into LF.
type lineFeeds struct {
	from    io.Reader
	afterCR bool
}

func (r *lineFeeds) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	out := into[:0]
	for _, c := range into[:n] {
		if c == '\r' {
			out = append(out, '\n')
		} else if c != '\n' || !r.afterCR {
			out = append(out, c)
		}
		r.afterCR = c == '\r'
	}
	return len(out), err
}

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = !unicode.IsSpace(delimiter)
	return r
}

// eachRow calls visit with the trimmed cells of each row that has any text, below the one that names the columns.
// The next call reuses the slice.
func (l layout) eachRow(text io.Reader, visit func(line int, cells []string) error) error {
	if _, err := io.CopyN(io.Discard, text, int64(l.start)); err != nil {
		return err
	}
	r := newCSVReader(text, l.delimiter)
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return l.explain(err)
		}
		line, _ := r.FieldPos(0)
		line += l.line - 1
		empty := true
		for i, cell := range cells {
			if !isText(cell) {
				return notText(line)
			}
			cells[i] = strings.TrimSpace(cell)
			empty = empty && cells[i] == ""
		}
		if empty || line == l.line {
			continue
		}
		if err := visit(line, cells); err != nil {
			return err
		}
	}
}

func (l layout) explain(err error) error {
	mistake, ok := errors.AsType[*csv.ParseError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("line %d: %w; put quotes around a value that holds one, and double each quote within it",
		mistake.StartLine+l.line-1, mistake.Err)
}

func isText(cell string) bool { return utf8.ValidString(cell) && !strings.Contains(cell, cellEnd) }

func notText(line int) error {
	return fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8 CSV", line)
}
