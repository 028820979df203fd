//go:build integration

package faults

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

var routingModule = filtersCompile(`@flags.txt -I. *.c "$SOURCES/../engine/filter.c"`)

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
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	r.mu.Lock()
	answer := r.answer
	r.requests++
	r.mu.Unlock()
	status := http.StatusOK
	if answer != nil {
		status = answer(string(body))
	}
	if status == http.StatusOK {
		r.mu.Lock()
		r.lines = append(r.lines, binary.Lines(string(body))...)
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

// numbered returns lines that start with a word, without the one numbered to.
func numbered(word string, from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprintf("%s %06d", word, i))
	}
	return lines
}

func text(lines []string) string { return strings.Join(lines, "\n") + "\n" }

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func setConfig(t *testing.T, s binary.Shell, config string) {
	t.Helper()
	outputsMust(t, os.WriteFile(filepath.Join(s.Dir, "agent.toml"), []byte(config), 0o644))
}

// startAgent returns once the agent of agent.toml runs. It reloads only when told to.
func startAgent(t *testing.T, s binary.Shell) *binary.Process {
	t.Helper()
	p := s.Start(t, "run", "agent.toml", "--no-reload")
	p.AwaitLog("the agent is running")
	return p
}

// addressOf waits until the agent's only source listens.
func addressOf(p *binary.Process) string {
	listening := regexp.MustCompile(`source=\S+ .*address=(\S+)`)
	p.Until("it listens", func() bool { return listening.MatchString(p.Stderr()) })
	return listening.FindStringSubmatch(p.Stderr())[1]
}

// post returns the status with which an http source answers, or 0 if it gives none.
func post(address string, lines ...string) int {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post("http://"+address, "text/plain", strings.NewReader(text(lines)))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// statusOf is for waiting only: results are read at the destination.
func statusOf(t *testing.T, s binary.Shell) agent.Status {
	status, _ := admin.Remote{DataDir: filepath.Join(s.Dir, "data")}.Status(t.Context())
	return status
}

// awaitQueued waits until the channels hold n events.
func awaitQueued(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprint(n, " events are queued"), func() bool {
		queued := 0
		for _, c := range statusOf(t, s).Components {
			queued += c.Backlog.Events
		}
		return queued == n
	})
}

func awaitLetters(t *testing.T, s binary.Shell, p *binary.Process, n int) {
	t.Helper()
	p.Until(fmt.Sprint(n, " letters are stored"), func() bool { return statusOf(t, s).DeadLetters.Events >= n })
}

func countLetters(t *testing.T, s binary.Shell) int {
	t.Helper()
	return len(binary.Lines(s.Run(t, 0, "dlq", "list", "agent.toml").Stdout()))
}

// healthOf returns what /healthz says, or "" if all is well.
func healthOf(t *testing.T, p *binary.Process) string {
	t.Helper()
	listening := regexp.MustCompile(`(?m)^.*monitoring.*address=(\S+)`)
	p.Until("it serves its health", func() bool { return listening.MatchString(p.Stderr()) })
	response, err := http.Get("http://" + listening.FindStringSubmatch(p.Stderr())[1] + "/healthz")
	outputsMust(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	outputsMust(t, err)
	if response.StatusCode == http.StatusOK {
		return ""
	}
	return string(body)
}

const monitored = "\nmonitoring.listen = '127.0.0.1:0'\n"
