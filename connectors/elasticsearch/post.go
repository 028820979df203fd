package elasticsearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/olivere/elastic/v7"
)

// maxShardWait is how long the server may wait for a shard that is missing. Its default of a minute would let one
// broken index time out every request that has an item for it.
const maxShardWait = 5 * time.Second

// shardWait returns maxShardWait, or less if ctx ends soon.
func shardWait(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return maxShardWait
	}
	return min(maxShardWait, max(time.Until(deadline)/4, 0))
}

// post sends a bulk request, and returns what [parseReply] does.
func (c *cluster) post(ctx context.Context, lines []byte, items []item) (results []result, err error) {
	request := elastic.PerformRequestOptions{
		Method:      http.MethodPost,
		Path:        "/_bulk",
		Params:      url.Values{"filter_path": {replyFields}, "timeout": {fmt.Sprintf("%dms", shardWait(ctx).Milliseconds())}},
		ContentType: "application/x-ndjson",
	}
	if c.Pipeline != "" {
		request.Params.Set("pipeline", c.Pipeline)
	}
	// The client sends only a string as it is. Being a copy, that is also safe from a transport that is still
	// writing after an early reply.
	if c.Compression == "gzip" {
		request.Body = compress(lines)
		request.Headers = http.Header{"Content-Encoding": {"gzip"}}
	} else {
		request.Body = string(lines)
	}
	// A reason may quote its document, escaped.
	maxReply := 1<<20 + 4096*int64(len(items)) + 16*int64(len(lines))
	err = c.call(ctx, "bulk request", request, maxReply, func(body []byte) (err error) {
		results, err = parseReply(body, items)
		return err
	})
	return results, err
}

// maxAnswerBytes bounds the reply to a request other than a bulk one.
const maxAnswerBytes = 32 << 20

// ask makes a request other than a bulk one, and decodes its reply into answer. body may be nil.
func (c *cluster) ask(ctx context.Context, method, path string, params url.Values, body []byte, answer any) error {
	request := elastic.PerformRequestOptions{Method: method, Path: path, Params: params}
	if body != nil {
		request.Body = string(body)
	}
	return c.call(ctx, "request", request, maxAnswerBytes, func(reply []byte) error {
		if json.Unmarshal(reply, answer) != nil {
			return errors.New("the reply is not Elasticsearch's; check urls")
		}
		return nil
	})
}

// call sends a request to the first node that serves it, and hands its reply to parse.
func (c *cluster) call(ctx context.Context, what string, request elastic.PerformRequestOptions, maxReply int64, parse func([]byte) error) error {
	var err error
	nodes := c.nodes.inOrder()
	for i, n := range nodes {
		var body []byte
		body, err = n.call(ctx, doer{transport: c.transport, maxReply: maxReply}, request, i == len(nodes)-1)
		if err == nil {
			err = parse(body)
		}
		if errors.Is(err, errSilent) {
			c.transport.CloseIdleConnections() // they may be as dead
		}
		if err != nil {
			err = fmt.Errorf("%s to %s: %w", what, n.name, err)
		}
		if !blamesNode(err, request) {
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
	return err
}

// blamesNode reports whether another node might do better. A cluster that asks for a pause would be denied it so.
func blamesNode(err error, request elastic.PerformRequestOptions) bool {
	switch status := statusOf(err); {
	case err == nil, status == http.StatusTooManyRequests:
		return false
	case request.Path != "/_bulk":
		return status/100 != 4
	}
	return blameRequest(err) == destinationFault
}

var errSilent = errors.New("no answer")

// call leaves half of the remaining time to the other nodes, unless this is the last.
func (n *node) call(ctx context.Context, doer doer, request elastic.PerformRequestOptions, last bool) ([]byte, error) {
	start := time.Now()
	if deadline, ok := ctx.Deadline(); ok && !last {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline.Sub(start)/2)
		defer cancel()
	}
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
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w within %s", errSilent, time.Since(start).Round(10*time.Millisecond))
	}
	if err != nil {
		return nil, n.redactor.TransportError(err)
	}
	return response.Body, nil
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
