//go:build integration

package search

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// receiver is the server of an http sink.
type receiver struct {
	refusing atomic.Bool
	requests atomic.Int64

	mu    sync.Mutex
	lines []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	body, err := io.ReadAll(request.Body)
	if err != nil || r.refusing.Load() {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, binary.Lines(string(body))...)
}

// received returns the distinct lines, sorted.
func (r *receiver) received() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.lines)))
}

// freezer makes the connections that it has accepted so far fall silent, as a firewall that forgets them does.
type freezer struct {
	net.Listener
	freezes atomic.Int64
}

type freezable struct {
	net.Conn
	frozen func() bool
}

func (f *freezer) Accept() (net.Conn, error) {
	conn, err := f.Listener.Accept()
	before := f.freezes.Load()
	return freezable{conn, func() bool { return f.freezes.Load() > before }}, err
}

func (c freezable) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if err != nil || !c.frozen() {
			return n, err
		}
	}
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	to := new(receiver)
	server := httptest.NewUnstartedServer(to)
	network := &freezer{Listener: server.Listener}
	server.Listener = network
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	s := binary.In(t, map[string]string{"in.log": binary.Text("first"), "agent.toml": untouched + fmt.Sprintf(`
		monitoring.listen = "127.0.0.1:0"
		sinks.out = { type = "http", channel = "c", url = %q, timeout = "500ms", max_backoff = "10ms", tls.insecure_skip_verify = true }`, server.URL)})
	p := s.Start(t, "run", "agent.toml")
	p.Until("the first event is delivered", func() bool { return len(to.received()) == 1 })

	network.freezes.Add(1)
	s.Append(t, "in.log", binary.Text("second"))
	p.AwaitLog("delivery is failing")
	p.Until("the second event arrives", func() bool {
		if failedWrites(t, p) > 20 {
			t.Fatal("the sink keeps to the silent connection")
		}
		return len(to.received()) == 2
	})
}

func failedWrites(t *testing.T, p *binary.Process) (n int) {
	t.Helper()
	page, _ := p.Monitoring("/metrics/prometheus")
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "sluice_sink_failed_writes_total{") {
			_, err := fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &n)
			must(t, err)
		}
	}
	return n
}

func TestAServerThatRefusesEverythingDeadLettersNothing(t *testing.T) {
	t.Parallel()
	to := new(receiver)
	to.refusing.Store(true)
	server := httptest.NewServer(to)
	t.Cleanup(server.Close)
	lines := binary.Numbered("line %03d", 0, 500)
	s := binary.In(t, map[string]string{"in.log": binary.Text(lines...), "agent.toml": untouched + fmt.Sprintf(`
		monitoring.listen = "127.0.0.1:0"
		sinks.out = { type = "http", channel = "c", url = %q, max_backoff = "10ms" }`, server.URL)})
	p := s.Start(t, "run", "agent.toml")
	p.Until("each event could have been tried alone", func() bool { return to.requests.Load() >= 2*int64(len(lines))-1 })
	health, _ := p.Monitoring("/healthz")
	binary.WantText(t, health, "answered 400")

	to.refusing.Store(false)
	p.Until("the events arrive", func() bool { return len(to.received()) == len(lines) })
	if got := letters(t, s); len(got) > 0 {
		t.Errorf("%d events are dead letters", len(got))
	}
}
