package lookup

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
)

const maxCSV = 64 << 20

type csvTable map[string]csvRow

type csvRow struct {
	line   int
	values []string
}

func (t csvTable) find(key []byte, row []string) (bool, error) {
	found, ok := t[string(key)]
	copy(row, found.values)
	return ok, nil
}

func (l *lookup) loadCSV() (table, error) {
	if l.KeyColumn == "" {
		return nil, pipeline.KeyErrorf("key_column", "a CSV table needs it; name the column that holds the keys")
	}
	delimiter := []rune(l.Delimiter)
	if len(delimiter) != 1 || strings.ContainsAny(l.Delimiter, "\"\r\n") {
		return nil, pipeline.KeyErrorf("delimiter", `it must be one character, such as ";" or "\t"`)
	}
	content, err := l.read(maxCSV)
	if err != nil {
		return nil, err
	}
	t, err := l.parseCSV(content, delimiter[0])
	if err != nil {
		return nil, pipeline.KeyErrorf("file", "%s: %w", l.File, err)
	}
	return t, nil
}

func (l *lookup) parseCSV(content []byte, delimiter rune) (csvTable, error) {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8 CSV", number)
		}
		if bytes.IndexByte(bytes.TrimRight(line, "\r\n"), '\r') >= 0 {
			return nil, fmt.Errorf("line %d has a lone carriage return; save the file with LF or CRLF line ends", number)
		}
	}
	r := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\uFEFF"))))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = delimiter, -1, true, !unicode.IsSpace(delimiter)

	titles, line, err := nextRow(r)
	if err != nil {
		return nil, err
	}
	if titles == nil {
		return nil, errors.New("it is empty; its first line must name the columns")
	}
	columns, err := l.columns(titles)
	if err != nil {
		return nil, fmt.Errorf("line %d %w", line, err)
	}
	t, width := csvTable{}, len(titles)
	for {
		cells, line, err := nextRow(r)
		if cells == nil {
			return t, err
		}
		if len(cells) != width {
			return nil, fmt.Errorf("line %d has %d fields, but there are %d columns; fill in the row, or quote a value that holds %q",
				line, len(cells), width, delimiter)
		}
		key := cells[columns[0]]
		if key == "" {
			return nil, fmt.Errorf("line %d has no key in column %q; fill it in, or remove the row", line, l.KeyColumn)
		}
		if first, ok := t[key]; ok {
			return nil, fmt.Errorf("line %d repeats the key %.80q of line %d; remove one of them", line, key, first.line)
		}
		values := make([]string, len(l.names))
		for i, column := range columns[1:] {
			values[i] = cells[column]
		}
		t[key] = csvRow{line, values}
	}
}

// nextRow returns the trimmed cells of the next row that has any text, or nil at the end.
func nextRow(r *csv.Reader) (cells []string, line int, err error) {
	for !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		if cells, err = r.Read(); errors.Is(err, io.EOF) {
			return nil, 0, nil
		} else if err != nil {
			return nil, 0, fmt.Errorf("%w; check that the delimiter is %q, and double each quote within a quoted value", err, r.Comma)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
	}
	line, _ = r.FieldPos(0)
	return cells, line, nil
}

// columns finds the key's column, then each header's. Its error goes on from the number of the line.
func (l *lookup) columns(titles []string) (columns []int, err error) {
	wanted := []string{l.KeyColumn}
	for _, header := range l.names {
		wanted = append(wanted, l.Headers[header])
	}
	for _, name := range wanted {
		isName := func(title string) bool { return strings.EqualFold(title, name) }
		i := slices.IndexFunc(titles, isName)
		switch other := strings.IndexAny(titles[0], ";\t|,"); {
		case i < 0 && len(titles) == 1 && other >= 0:
			return nil, fmt.Errorf("seems to be separated by %q; set delimiter = %[1]q", titles[0][other:other+1])
		case i < 0:
			return nil, fmt.Errorf("has no column %q, only %.40q; the first line must name the columns", name, titles[:min(len(titles), 20)])
		case slices.ContainsFunc(titles[i+1:], isName):
			return nil, fmt.Errorf("has two columns named %q; rename one", name)
		}
		columns = append(columns, i)
	}
	return columns, nil
}
