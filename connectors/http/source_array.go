package http

import (
	"errors"
	"fmt"
	"io"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

var errNotArray = errors.New(`expected an array such as [{"headers": {"k": "v"}, "body": "text"}]; ` +
	`for anything else set the source's format to "ndjson", "lines" or "blob"`)

// eventsPerCharge is how many events may be added between charges. After a large element the reader is far ahead, so
// that a great many small ones can follow with no read.
const eventsPerCharge = 1024

// json adds the events of Flume's array. The dead letter of a bad one has its JSON text as the body.
func (d *decoder) json(r io.Reader) error {
	records, err := format.NewDecoder("flume_json", format.Options{})
	if err != nil {
		return err
	}
	array, err := jsonscan.NewArrayReader(r)
	if errors.Is(err, jsonscan.ErrNotArray) {
		return errNotArray
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotArray, err)
	}
	for {
		element, err := array.Next()
		switch {
		case errors.Is(err, io.EOF):
			return d.finish()
		case errors.Is(err, jsonscan.ErrTrailing):
			return err
		case err != nil:
			return fmt.Errorf("event %d: %w", d.batch.Len()+1, err)
		}
		e := d.batch.Add([]byte{})
		fault := records.DecodeRecord(e, element)
		if fault == nil {
			fault = d.sizeFault(e)
		}
		if fault != nil {
			e.SetBody(element)
			d.fail(e, fault)
		}
		if err := d.checkCount(); err != nil {
			return err
		}
		if d.charge != nil && d.batch.Len()%eventsPerCharge == 0 {
			if err := d.charge(); err != nil {
				return err
			}
		}
	}
}
