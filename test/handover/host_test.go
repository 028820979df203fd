//go:build integration

package handover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/internal/flume"
)

func TestMain(m *testing.M) { binary.Main(m) }

const toFiles = `
a1.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 10000
a1.channels.c.transactionCapacity = 1000
a1.channels.c.keep-alive = 1
a1.sinks = k
a1.sinks.k.type = file_roll
a1.sinks.k.channel = c
a1.sinks.k.sink.directory = @/out
a1.sinks.k.sink.rollInterval = 0
`

// host is a directory in which the two agents take turns. Its flume.conf may call it "@".
type host struct {
	binary.Shell
	t    *testing.T
	want []string
}

func newHost(t *testing.T, config string) *host {
	h := &host{Shell: binary.In(t, map[string]string{"out/empty": ""}), t: t}
	h.Append(t, "flume.conf", strings.ReplaceAll(config, "@", h.Dir))
	return h
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) path(name string) string { return filepath.Join(h.Dir, name) }

// lines returns new lines, which are expected in the output from now on.
func (h *host) lines(n int) []string {
	for range n {
		h.want = append(h.want, fmt.Sprintf("line %06d", len(h.want)))
	}
	return h.want[len(h.want)-n:]
}

func (h *host) write(name string, n int) { h.Append(h.t, name, strings.Join(h.lines(n), "\n")+"\n") }

// runFlume runs Flume on a config file of the host, and stops it cleanly once done reports true.
func (h *host) runFlume(config, what string, done func() bool) {
	h.t.Helper()
	agent := flume.Start(h.t, h.Shell, nil, nil, "-n", "a1", "-f", config)
	agent.Until(what, done)
	agent.Stop()
}

// flume runs Flume until it has delivered every line and done reports true.
func (h *host) flume(done func() bool) {
	h.t.Helper()
	h.runFlume("flume.conf", "it has delivered every line", func() bool { return h.caughtUp() && done() })
	h.expectEachOnce("after Flume")
}

// startSluice returns once Sluice has delivered every line.
func (h *host) startSluice() *binary.Process {
	h.t.Helper()
	sluice := h.Start(h.t, "agent", "-n", "a1", "-f", "flume.conf", "--data-dir", "data")
	sluice.Until("it has delivered every line", h.caughtUp)
	return sluice
}

func (h *host) sluice() {
	h.t.Helper()
	h.startSluice().Stop()
	h.expectEachOnce("after Sluice")
}

// delivered returns the lines that either agent has written, sorted.
func (h *host) delivered() (lines []string) {
	entries, err := os.ReadDir(h.path("out"))
	h.must(err)
	for _, e := range entries {
		content, _ := os.ReadFile(h.path("out/" + e.Name())) // a running agent may just have renamed it
		lines = append(lines, binary.Lines(string(content))...)
	}
	slices.Sort(lines)
	return lines
}

func (h *host) caughtUp() bool { return len(h.delivered()) >= len(h.want) }

func (h *host) expectEachOnce(when string) {
	h.t.Helper()
	binary.SameLines(h.t, when, h.delivered(), h.want)
}

// holds reports whether a file that matches a pattern contains text.
func (h *host) holds(pattern, text string) bool {
	paths, err := filepath.Glob(h.path(pattern))
	h.must(err)
	return slices.ContainsFunc(paths, func(path string) bool {
		content, err := os.ReadFile(path)
		return err == nil && strings.Contains(string(content), text)
	})
}
