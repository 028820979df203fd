package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/olivere/elastic/v7"
)

// post sends a bulk request to the first node that serves it, and returns what [parseReply] does.
func (c *cluster) post(ctx context.Context, lines []byte, items int) (results []result, err error) {
	request := elastic.PerformRequestOptions{
		Method:      http.MethodPost,
		Path:        "/_bulk",
		Params:      url.Values{"filter_path": {replyFields}},
		ContentType: "application/x-ndjson",
	}
	if c.Pipeline != "" {
		request.Params.Set("pipeline", c.Pipeline)
	}
	// The client sends only a string as it is. Being a copy, that is also safe from a transport that is still
	// writing after an early reply.
	if c.Compression == "gzip" {
		request.Body, request.Headers = compress(lines), http.Header{"Content-Encoding": {"gzip"}}
	} else {
		request.Body = string(lines)
	}
	// A reason may quote its document, escaped.
	doer := doer{transport: c.transport, maxReply: 1<<20 + 4096*int64(items) + 16*int64(len(lines))}

	for _, n := range c.nodes.inTurn() {
		results, err = n.post(ctx, doer, request, items)
		if err != nil {
			err = fmt.Errorf("bulk request to %s: %w", n.name, err)
		}
		if err == nil || blameRequest(err) != destinationFault || isBusy(err) {
			c.nodes.report(n, nil)
			break
		}
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.nodes.report(n, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return results, err
}

// isBusy reports whether the cluster asks for a pause, which trying the next node would deny it.
func isBusy(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusTooManyRequests
}

func (n *node) post(ctx context.Context, doer doer, request elastic.PerformRequestOptions, items int) ([]result, error) {
	// A client is only a struct, and one that has seen a failure refuses its next request unsent.
	client, err := elastic.NewSimpleClient(elastic.SetURL(string(n.url)), elastic.SetHttpClient(&doer))
	if err != nil {
		return nil, err
	}
	doer.authorization = string(n.authorization)
	response, err := client.PerformRequest(ctx, request)
	if refused, ok := errors.AsType[*elastic.Error](err); ok {
		r := &refusal{status: doer.status} // the client's is whatever the body claims
		if d := refused.Details; d != nil {
			r.problem = &problem{Type: n.redactor.Text(d.Type), Reason: n.redactor.Text(d.Reason)}
		}
		return nil, r
	}
	if err != nil {
		return nil, n.redactor.TransportError(err)
	}
	return parseReply(response.Body, items)
}

// doer makes the client's HTTP calls. It follows no redirect, which could turn the POST into an empty GET or take
// events elsewhere, and bounds replies, which the client does not do for errors.
type doer struct {
	transport     http.RoundTripper
	authorization string
	maxReply      int64

	status int // of the latest response
}

func (d *doer) Do(request *http.Request) (*http.Response, error) {
	if d.authorization != "" {
		request.Header.Set("Authorization", d.authorization)
	}
	response, err := d.transport.RoundTrip(request)
	if err == nil {
		d.status = response.StatusCode
		response.Body = http.MaxBytesReader(nil, response.Body, d.maxReply)
	}
	return response, err
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // the level is valid
	return w
}}

// compress is several times faster than the client's own gzip.
func compress(lines []byte) string {
	var out strings.Builder
	out.Grow(len(lines) / 4)
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	_, _ = w.Write(lines) // a Builder cannot fail
	_ = w.Close()
	return out.String()
}
