package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/filters/builtin/internal/tablefile"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	maxCSV = 64 << 20
	// maxTableBytes can be reached only by giving one column to many headers.
	maxTableBytes = 1 << 30
)

var errTableSize = errors.New("its columns in headers come to more than 1 GiB; name each column once")

var csvTables tablefile.Cache[csvTable]

func (l *lookup) loadCSV() (table, error) {
	if l.KeyColumn == "" {
		return nil, pipeline.KeyErrorf("key_column", "a CSV table needs it; name the column that holds the keys")
	}
	if utf8.RuneCountInString(l.Delimiter) > 1 || strings.ContainsAny(l.Delimiter, "\"\r\n\x00") {
		return nil, pipeline.KeyErrorf("delimiter", `it must be one character, such as ";" or "\t"`)
	}
	var delimiter rune
	if l.Delimiter != "" {
		delimiter = []rune(l.Delimiter)[0]
	}
	wanted := []string{l.KeyColumn}
	for _, header := range l.names {
		wanted = append(wanted, l.Headers[header])
	}
	settings := fmt.Sprintf("%q %q", delimiter, wanted)
	return csvTables.Get(l.File, maxCSV, settings, func(content *io.SectionReader) (*csvTable, error) {
		return parseCSV(content, wanted, delimiter)
	})
}

// parseCSV reads the wanted columns, of which the key's is the first. delimiter is 0 to find it out.
func parseCSV(content *io.SectionReader, wanted []string, delimiter rune) (*csvTable, error) {
	layout, err := findLayout(textOf(content), wanted, delimiter)
	if err != nil {
		return nil, err
	}
	columns, err := layout.columns(wanted)
	if err != nil {
		return nil, err
	}

	var kept strings.Builder
	kept.Grow(int(content.Size()) + 1)
	err = layout.eachRow(textOf(content), func(line int, cells []string) error {
		if len(cells) != len(layout.titles) {
			return fmt.Errorf("line %d has %d fields, but there are %d columns; fill in the row, or quote a value that holds %q",
				line, len(cells), len(layout.titles), layout.delimiter)
		}
		if cells[columns[0]] == "" {
			return fmt.Errorf("line %d has no key in column %q; fill it in, or remove the row", line, wanted[0])
		}
		for _, column := range columns {
			kept.WriteString(cells[column])
			kept.WriteString(cellEnd)
		}
		if kept.Len() > maxTableBytes {
			return errTableSize
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	cells := kept.String()
	if kept.Len() < kept.Cap()/2 {
		cells = strings.Clone(cells)
	}

	t, repeated := newCSVTable(cells, len(columns))
	if t == nil {
		return nil, explainRepeat(layout, textOf(content), columns[0], repeated)
	}
	return t, nil
}

// explainRepeat reads the file again to find the lines of a repeated key, so that a table need keep no line numbers.
func explainRepeat(l layout, text io.Reader, column int, key string) error {
	first := 0
	err := l.eachRow(text, func(line int, cells []string) error {
		if column >= len(cells) || cells[column] != key {
			return nil
		}
		if first == 0 {
			first = line
			return nil
		}
		return fmt.Errorf("line %d repeats the key %s of line %d; remove one of them", line, pipeline.Private(fmt.Sprintf("%.80q", key)), first)
	})
	return cmp.Or(err, errors.New("it changed while it was being read; try again"))
}
