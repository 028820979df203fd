package http

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

// eventOverhead is about what an event takes in a batch besides its text.
const eventOverhead = 64

var errNoMemory = refuse(http.StatusServiceUnavailable, "the source holds its max_buffered of requests; try again later")

// text returns a request's body: decompressed, limited and, unless it is a blob, in UTF-8. What is read from it,
// and the events that b gains meanwhile, are charged to held.
func (s *source) text(w http.ResponseWriter, r *http.Request, held *listen.Allowance, b *pipeline.Batch) (*meter, error) {
	limit := int64(s.MaxRequestSize)
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body := http.MaxBytesReader(w, r.Body, limit)
	switch strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ",")) {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, fmt.Errorf("the Content-Encoding is gzip, but the body is not: %w", err)
		}
		body = http.MaxBytesReader(w, unzipped, limit)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "the Content-Encoding must be gzip, or absent")
	}
	if s.Format == "blob" {
		return &meter{Reader: body, held: held, batch: b}, nil
	}

	var toUTF8 transform.Transformer = transform.Nop
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // one that is malformed declares nothing
	if name := strings.ToLower(parameters["charset"]); name != "" && name != "utf-8" && name != "utf8" {
		charset, _ := ianaindex.IANA.Encoding(name)
		if charset == nil {
			return nil, refuse(http.StatusUnsupportedMediaType, "the charset %q is not supported; send UTF-8", name)
		}
		toUTF8 = charset.NewDecoder()
	}
	return &meter{Reader: transform.NewReader(body, unicode.BOMOverride(toUTF8)), held: held, batch: b}, nil
}

// meter charges a request for what it has brought so far. Its first error stands, since a decoder may read again.
type meter struct {
	io.Reader
	held  *listen.Allowance
	batch *pipeline.Batch
	bytes int64
	err   error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.Reader.Read(p)
	m.bytes += int64(n)
	if err := m.charge(); err != nil {
		m.err = err
		return 0, err
	}
	return n, m.err
}

// charge takes from the budget what the request's text and events need by now.
func (m *meter) charge() error {
	if !m.held.GrowTo(m.bytes+eventOverhead*int64(m.batch.Len()), m.bytes) {
		return errNoMemory
	}
	return nil
}
