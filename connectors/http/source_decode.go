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

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxRequestEvents bounds a request's index, which for tiny events is far larger than their text.
const maxRequestEvents = 1_000_000

// decoder fills a batch from the text of one request.
type decoder struct {
	batch        *pipeline.Batch
	maxEventSize pipeline.Bytes
}

// checkLast refuses the request if the latest event took it past a limit.
func (d decoder) checkLast() error {
	switch n := d.batch.Len(); {
	case n > maxRequestEvents:
		return refuse(http.StatusRequestEntityTooLarge, "the request has more than %d events; send smaller ones", maxRequestEvents)
	case n > 0 && d.batch.At(n-1).Bytes() > int64(d.maxEventSize):
		return d.tooLarge(n)
	}
	return nil
}

func (d decoder) tooLarge(nth int) error {
	return refuse(http.StatusRequestEntityTooLarge, "event %d is larger than the source's max_event_size of %d bytes", nth, d.maxEventSize)
}

// lines adds an event for each line.
func (d decoder) lines(r io.Reader) error {
	splitter, buffer := lines.Config{MaxEventSize: d.maxEventSize}.NewSplitter(0), make([]byte, 16<<10)
	for ended := false; !ended; {
		n, err := r.Read(buffer)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		splitter.Split(d.batch, buffer[:n], pipeline.Size{Events: math.MaxInt, Bytes: math.MaxInt64})
		if ended {
			splitter.Finish(d.batch)
		}
		if err := d.checkLast(); err != nil {
			return err
		}
	}
	if failures := d.batch.Failures(); len(failures) > 0 {
		return d.tooLarge(failures[0].Index + 1)
	}
	return nil
}

// ndjson adds an event for each line, which must be one JSON value.
func (d decoder) ndjson(r io.Reader) error {
	if err := d.lines(r); err != nil {
		return err
	}
	for e := range d.batch.All() {
		if !jsontext.Value(e.Body()).IsValid(jsontext.AllowDuplicateNames(true)) {
			return fmt.Errorf("event %d is not valid JSON; each line must be one whole value in UTF-8", e.Index()+1)
		}
	}
	return nil
}

// blob adds one event, with the query's parameters and the content type as its headers.
func (d decoder) blob(r io.Reader, query, contentType string) error {
	headers, err := url.ParseQuery(query)
	if err != nil {
		return fmt.Errorf("read the query: %w", err)
	}
	if contentType != "" {
		headers.Set("Content-Type", contentType)
	}
	if len(headers) > pipeline.MaxHeaders {
		return errTooManyHeaders
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(d.maxEventSize)+1))
	if err != nil {
		return err
	}
	e := d.batch.Add(body)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		e.SetHeader(name, []byte(headers.Get(name)))
	}
	return d.checkLast()
}
