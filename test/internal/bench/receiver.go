package bench

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
)

// A receiver is the server behind an HTTP sink. It answers nothing until open is closed.
type receiver struct {
	*httptest.Server
	open chan struct{}
	// arrived, if set, is told of one line at a time.
	arrived func(line []byte, at time.Time)

	mu  sync.Mutex
	got corpus.Digest
}

// startReceiver returns a receiver on loopback. Close it after its sender.
func startReceiver(arrived func([]byte, time.Time)) *receiver {
	r := &receiver{open: make(chan struct{}), arrived: arrived}
	r.Server = httptest.NewServer(r)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	now := time.Now()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	select {
	case <-r.open:
	case <-req.Context().Done():
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for line := range bytes.Lines(body) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		r.got.Add(line)
		if r.arrived != nil {
			r.arrived(line, now)
		}
	}
}

func (r *receiver) digest(context.Context) (corpus.Digest, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.got, nil
}
