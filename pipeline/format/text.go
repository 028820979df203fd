package format

import (
	"bytes"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// raw is the body and nothing else.
type raw struct{}

func (raw) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	return append(dst, e.Body()...), nil
}

func (raw) DecodeRecord(e pipeline.Event, record []byte) error {
	if body := e.Body(); body == nil || !bytes.Equal(body, record) { // or the batch would hold it twice
		e.SetBody(record)
	}
	return nil
}

// text is the body, as it is, and a line feed.
type text struct{}

func (text) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = append(dst, e.Body()...)
	return append(dst, '\n'), nil
}

// headersText is a line such as "{a=1, b=2} body", with the headers in the order of their names.
type headersText struct{ headers []header }

type header struct{ name, value []byte }

func (h *headersText) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	for name, value := range e.Headers() {
		h.headers = append(h.headers, header{name, value})
	}
	slices.SortFunc(h.headers, func(a, b header) int { return bytes.Compare(a.name, b.name) })
	dst = append(dst, '{')
	for i, header := range h.headers {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, header.name...)
		dst = append(dst, '=')
		dst = append(dst, header.value...)
	}
	dst = append(dst, "} "...)
	h.headers = slices.Delete(h.headers, 0, len(h.headers))
	return text{}.AppendRecord(dst, e)
}
