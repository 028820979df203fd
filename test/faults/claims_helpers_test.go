//go:build integration

package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// claimsServe starts a server that gives handle each request with its body.
func claimsServe(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, body string)) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			handle(w, r, string(body))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// claimsReceiver is the destination of an http sink. It refuses everything until it is up.
type claimsReceiver struct {
	url     string
	up      atomic.Bool
	refused atomic.Bool

	mu    sync.Mutex
	lines []string
}

func claimsReceive(t *testing.T) *claimsReceiver {
	d := new(claimsReceiver)
	d.url = claimsServe(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		if !d.up.Load() {
			d.refused.Store(true)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.lines = append(d.lines, binary.Lines(body)...)
	})
	return d
}

// sink returns the TOML of a sink that drains a channel into d.
func (d *claimsReceiver) sink(channel string) string {
	return `{ type = "http", channel = "` + channel + `", url = "` + d.url + `" }`
}

func (d *claimsReceiver) received() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.lines)
}

func (d *claimsReceiver) has(line string) bool { return slices.Contains(d.received(), line) }

// claimsAddress returns the URL of the agent's only listener.
func claimsAddress(p *binary.Process) string {
	address := regexp.MustCompile(`listening.*address=(\S+)`)
	p.Until("it listens", func() bool { return address.MatchString(p.Stderr()) })
	return "http://" + address.FindStringSubmatch(p.Stderr())[1]
}

// claimsMonitoring returns all that the monitoring address shows of the agent's health.
func claimsMonitoring(t *testing.T, p *binary.Process) string {
	t.Helper()
	var all strings.Builder
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/metrics/prometheus", "/view.json"} {
		response, err := http.Get(claimsAddress(p) + path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.Copy(&all, response.Body)
		_ = response.Body.Close()
		if err != nil || response.StatusCode == http.StatusNotFound {
			t.Fatalf("%s: %s, %v", path, response.Status, err)
		}
	}
	return all.String()
}

func claimsWant(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.2000s", what, part, text)
		}
	}
}

func claimsWantNone(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s shows %q: %.400s", what, part, text[max(at-200, 0):])
		}
	}
}
