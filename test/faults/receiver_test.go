//go:build integration

package faults

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// serve starts a server that gives handle each request with its body.
func serve(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, body string)) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			handle(w, r, string(body))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// receiver is the server of an http sink.
type receiver struct {
	URL string

	mu       sync.Mutex
	answer   func(body string) (status int)
	lines    []string
	requests int
}

func down(string) int { return http.StatusServiceUnavailable }

// newReceiver returns a server that answers as answer says, or takes everything if that is nil.
func newReceiver(t *testing.T, answer func(body string) int) *receiver {
	r := &receiver{answer: answer}
	r.URL = serve(t, r.handle)
	return r
}

func (r *receiver) handle(w http.ResponseWriter, _ *http.Request, body string) {
	r.mu.Lock()
	answer := r.answer
	r.requests++
	r.mu.Unlock()
	status := http.StatusOK
	if answer != nil {
		status = answer(body)
	}
	if status == http.StatusOK {
		r.mu.Lock()
		r.lines = append(r.lines, binary.Lines(body)...)
		r.mu.Unlock()
	}
	w.WriteHeader(status)
}

func (r *receiver) set(answer func(string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *receiver) received() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lines)
}

func (r *receiver) attempts() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

func (r *receiver) await(p *binary.Process, n int) {
	p.Until(fmt.Sprint(n, " events arrive"), func() bool { return len(r.received()) >= n })
}

// sink returns the table of an http sink that sends here.
func (r *receiver) sink(name, channel string) string {
	return fmt.Sprintf("\nsinks.%s = { type = 'http', channel = %q, url = %q, max_backoff = '20ms', batch_size = 100 }\n", name, channel, r.URL)
}

func (r *receiver) wasTried() bool { return r.attempts() > 0 }

func (r *receiver) has(line string) bool { return slices.Contains(r.received(), line) }
