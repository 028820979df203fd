package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

const (
	// maxAnswerBytes is how much of a server's answer goes into a dead letter's reason.
	maxAnswerBytes = 1024
	// maxReadBytes is how much is read: more, so that a secret is recognized before the cut goes through it.
	maxReadBytes = 16 * maxAnswerBytes
)

// statusError is an answer other than 2xx. Its text may quote an event, so Error leaves it out.
type statusError struct {
	host string
	code int
	text string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
}

// fault says why an event would not arrive as itself in the sink's format, if so.
func (s *sink) fault(e pipeline.Event) string {
	if s.Format == "lines" && bytes.IndexByte(e.Body(), '\n') >= 0 {
		return `its body has a line break, and would arrive as several events; use format = "json" or "blob"`
	}
	if s.Format == "json" {
		text := utf8.Valid(e.Body())
		for name, value := range e.Headers() {
			text = text && format.IsTextHeader(name, value)
		}
		if !text {
			return `it has bytes that are not UTF-8, which JSON cannot hold; use format = "blob"`
		}
	}
	return ""
}

// encode returns a new buffer each time: the transport may read it after the request has failed.
func (s *sink) encode(events []pipeline.Event) (body []byte, err error) {
	encoder, err := format.NewEncoder(sinkFormats[s.Format].record, format.Options{})
	if err != nil {
		return nil, err
	}
	inArray := s.Format == "json"
	if inArray {
		body = append(body, '[')
	}
	for i, e := range events {
		if inArray && i > 0 {
			body = append(body, ',')
		}
		if body, err = encoder.AppendRecord(body, e); err != nil {
			return nil, err
		}
	}
	if inArray {
		body = append(body, ']')
	}
	if s.Compression == "gzip" {
		return compress(body), nil
	}
	return body, nil
}

func compress(body []byte) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression) // nothing here can fail in memory
	_, _ = packer.Write(body)
	_ = packer.Close()
	return packed.Bytes()
}

// post follows no redirect: that could turn the POST into an empty GET, or send the token elsewhere.
func (s *sink) post(ctx context.Context, events []pipeline.Event) error {
	body, err := s.encode(events)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = s.header.Clone()
	request.Host = s.header.Get("Host")
	response, err := s.transport.RoundTrip(request)
	if ctx.Err() != nil {
		s.abandonConnections()
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("post to %s: no answer within the sink's timeout", s.target.Host)
	}
	if err != nil {
		return fmt.Errorf("post to %s: %w", s.target.Host, s.redactor.TransportError(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReadBytes))
	if err != nil { // the status alone decides
		s.abandonConnections()
	}
	if response.StatusCode/100 == 2 {
		return nil
	}
	text := s.redactor.Text(string(bytes.TrimSpace(answer)))
	return &statusError{s.target.Host, response.StatusCode, text[:min(len(text), maxAnswerBytes)]}
}

// abandonConnections makes the next request dial anew. A timeout ends only one stream of an HTTP/2 connection, which
// would be used again however dead it is.
func (s *sink) abandonConnections() {
	s.transport.CloseIdleConnections()
	s.transport = s.transport.Clone()
}
