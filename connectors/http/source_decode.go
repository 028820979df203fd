package http

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// maxRequestEvents bounds a request's index, which for tiny events is far larger than their text.
const maxRequestEvents = 1_000_000

// decoder fills a batch from the text of one request.
//
// A bad event among good ones fails, and its dead letter holds all of it: a refusal would make the sender repeat or
// drop the good ones too. A request of nothing but bad events is refused, so that its sender learns the cause.
type decoder struct {
	batch        *pipeline.Batch
	maxEventSize pipeline.Bytes
	// charge, if set, takes the memory of the events so far from the source's budget. Each read does that too.
	charge func() error

	failed     int
	firstFault error
}

var readBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// tooLarge is the fault of an event over this limit.
type tooLarge pipeline.Bytes

func (limit tooLarge) Error() string {
	return fmt.Sprintf("it is larger than the source's max_event_size of %d bytes", int64(limit))
}

// checkCount refuses a request of too many events.
func (d *decoder) checkCount() error {
	if d.batch.Len() > maxRequestEvents {
		return refuse(http.StatusRequestEntityTooLarge, "the request has more than %d events; send smaller ones", maxRequestEvents)
	}
	return nil
}

// sizeFault returns the fault of an event that is over the limit, or nil.
func (d *decoder) sizeFault(e pipeline.Event) error {
	if e.Bytes() > int64(d.maxEventSize) {
		return tooLarge(d.maxEventSize)
	}
	return nil
}

// fail makes a dead letter of an event, which must hold all that was sent of it.
func (d *decoder) fail(e pipeline.Event, fault error) {
	e.Fail(fault.Error())
	d.failed++
	if d.firstFault == nil {
		d.firstFault = fmt.Errorf("event %d: %w", e.Index()+1, fault)
	}
}

// finish refuses a request that has events, but no good one.
func (d *decoder) finish() error {
	if d.failed == 0 || d.failed < d.batch.Len() {
		return nil
	}
	if _, ok := errors.AsType[tooLarge](d.firstFault); ok {
		return refuse(http.StatusRequestEntityTooLarge, "%v", d.firstFault)
	}
	return d.firstFault
}

// lines adds an event for each line.
func (d *decoder) lines(r io.Reader) error { return d.split(r, "raw") }

// ndjson adds an event for each line, which must be one JSON value.
func (d *decoder) ndjson(r io.Reader) error { return d.split(r, "json_value") }

// split adds an event for each line, which is a record in the format of this name.
func (d *decoder) split(r io.Reader, name string) error {
	records, err := format.NewDecoder(name, format.Options{})
	if err != nil {
		return err
	}
	// The request's own limit bounds a line, so that one over max_event_size is kept whole.
	splitter := lines.Config{MaxEventSize: pipeline.MaxEventBytes}.NewSplitter(0)
	buffer := readBuffers.Get().(*[16 << 10]byte)
	defer readBuffers.Put(buffer)
	for ended := false; !ended; {
		n, err := r.Read(buffer[:])
		ended = errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		splitter.Split(d.batch, buffer[:n], pipeline.Size{Events: math.MaxInt, Bytes: math.MaxInt64})
		if ended {
			splitter.Finish(d.batch)
		}
		if err := d.checkCount(); err != nil {
			return err
		}
	}
	if cut := d.batch.Failures(); len(cut) > 0 {
		return refuse(http.StatusRequestEntityTooLarge, "event %d: %v", cut[0].Index+1, tooLarge(d.maxEventSize))
	}
	for e := range d.batch.All() {
		fault := d.sizeFault(e)
		if fault == nil {
			fault = records.DecodeRecord(e, e.Body())
		}
		if fault != nil {
			d.fail(e, fault)
		}
	}
	return d.finish()
}

// blob adds one event, with the query's parameters and the content type as its headers.
func (d *decoder) blob(r io.Reader, query, contentType string) error {
	headers, err := url.ParseQuery(query)
	if err != nil {
		return fmt.Errorf("read the query: %w", err)
	}
	if contentType != "" {
		headers.Set("Content-Type", contentType)
	}
	if len(headers) > pipeline.MaxHeaders {
		return format.ErrTooManyHeaders
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(d.maxEventSize)+1))
	if err != nil {
		return err
	}
	e := d.batch.Add(body)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		e.SetHeader(name, []byte(headers.Get(name)))
	}
	if fault := d.sizeFault(e); fault != nil {
		d.fail(e, fault)
	}
	return d.finish()
}
