package hbase

import (
	"errors"
	"fmt"
	"sync"

	"github.com/sluice-stream/sluice/connectors/hbase/internal/client"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

const (
	maxColumns = 10_000
	// maxRowBytes stays well below what a server takes in one request, 256 MiB by default.
	maxRowBytes = 64 << 20

	maxPooledText  = 16 << 20
	maxPooledCells = 1 << 18
)

var (
	errNoBody    = errors.New("the event has no body, and this sink does not delete rows")
	errMismatch  = errors.New("the regex does not match the whole body")
	errNoColumns = errors.New("the event fills no column, and HBase has no empty rows")
	errTooWide   = fmt.Errorf("the event fills more than %d columns", maxColumns)
)

// builder makes the rows of one batch. They point into it and into the batch.
type builder struct {
	sink             *sink
	prefix, template *template.Expander

	text      []byte // keys and unquoted strings; only appended to
	cells     []client.Cell
	first     int    // of the current event's cells
	keyColumn []byte // the current event's

	repeats jsonscan.RepeatFinder
}

var builders = sync.Pool{New: func() any { return new(builder) }}

func newBuilder(s *sink) *builder {
	b := builders.Get().(*builder)
	b.sink = s
	b.prefix = s.RowPrefix.Expander(s.Clock)
	b.template = s.RowKey.Expander(s.Clock)
	return b
}

// release ends the life of the rows.
func (b *builder) release() {
	if cap(b.text) <= maxPooledText && cap(b.cells) <= maxPooledCells {
		clear(b.cells)
		*b = builder{text: b.text[:0], cells: b.cells[:0]}
		builders.Put(b)
	}
}

// row maps an event. An error is the event's fault, and quotes none of it.
func (b *builder) row(e pipeline.Event) (row client.Row, err error) {
	b.first = len(b.cells)
	b.keyColumn = nil
	if err = b.addColumns(e); err == nil {
		row.Cells = b.cells[b.first:]
		row.Key, err = b.key(e)
	}
	switch {
	case err != nil:
	case len(row.Cells) == 0:
		err = errNoColumns
	case row.Size() > maxRowBytes:
		err = fmt.Errorf("the row has %d bytes, counting its key in each cell; the limit is %d", row.Size(), maxRowBytes)
	default:
		return row, nil
	}
	clear(b.cells[b.first:])
	b.cells = b.cells[:b.first]
	return client.Row{}, err
}

func (b *builder) addColumns(e pipeline.Event) error {
	body := e.Body()
	if body == nil {
		return errNoBody
	}
	// Headers go first, so that a column of the body wins over one of the same name.
	for name, value := range e.Headers() {
		if b.sink.keepsHeader(name) {
			b.cells = append(b.cells, client.Cell{Name: name, Value: value})
		}
	}
	switch b.sink.Mapping {
	case mappingRegex:
		return b.addGroups(body)
	case mappingJSON:
		return b.addFields(body)
	}
	b.add(b.sink.columns[0], body)
	return nil
}

func (b *builder) addGroups(body []byte) error {
	match := b.sink.pattern.FindSubmatchIndex(body)
	if match == nil {
		return errMismatch
	}
	for i, name := range b.sink.columns {
		start := match[2*i+2]
		end := match[2*i+3]
		if start >= 0 && len(name) > 0 {
			b.add(name, body[start:end])
		}
	}
	return nil
}

func (b *builder) add(name, value []byte) {
	if b.isKeyColumn(name) {
		b.keyColumn = value
	} else {
		b.cells = append(b.cells, client.Cell{Name: name, Value: value})
	}
}

func (b *builder) isKeyColumn(name []byte) bool {
	return len(name) > 0 && string(name) == b.sink.RowKeyColumn
}
