// This filter finds a field of each JSON event in the first column of a CSV file, and sets a header from each other
// column. The file's first row names the headers.
//
//	[interceptors.enrich]
//	type = "wasm"
//	module = "filter.wasm" # sluice filter build
//	files = { table = "hosts.csv" }
//	params = { field = "host" } # the default
package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

type lookup struct {
	field   string
	headers []string
	rows    map[string][][]byte
}

func (l *lookup) setup(s *sluice.Setup) error {
	l.field = s.Param("field", "host")
	text, err := sluice.ReadFile("table")
	if err != nil {
		return err
	}
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF")))).ReadAll()
	if err != nil {
		return fmt.Errorf("file table: %w", err)
	}
	if len(records) == 0 || len(records[0]) < 2 {
		return errors.New("file table: the first row must name two or more columns, with commas between them")
	}

	l.headers = records[0][1:]
	l.rows = map[string][][]byte{}
	for i, record := range records[1:] {
		key := record[0]
		if key == "" { // a spreadsheet's empty row
			continue
		}
		if l.rows[key] != nil {
			return fmt.Errorf("file table: row %d repeats the key of an earlier one", i+2)
		}
		for _, cell := range record[1:] {
			l.rows[key] = append(l.rows[key], []byte(cell))
		}
	}
	return nil
}

func (l *lookup) process(e *sluice.Event) error {
	row, found := l.rows[string(sluice.JSON(e.Body()).Get(l.field).Text())]
	if !found {
		e.Count("misses", 1)
	}
	for i, cell := range row {
		if len(cell) > 0 {
			e.SetHeader(l.headers[i], cell)
		}
	}
	return nil
}

func init() {
	var l lookup
	sluice.Register(sluice.Filter{Setup: l.setup, Process: l.process})
}

func main() {}
