//go:build integration

package faults

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

const listenersSyslogStart = "<34>Jan  4 22:14:15 web1 "

var listenersListening = regexp.MustCompile(`protocol=(\w+) address=(\S+)`)

// listenersAgent is a process with one listening source, whose events a console sink prints.
type listenersAgent struct {
	*sluice.Process
	t                *testing.T
	network, address string
}

func listenersStart(t *testing.T, kind, sourceKeys string) *listenersAgent {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the test watches the agent through /proc")
	}
	config := fmt.Sprintf(`
		channels.c.type = "memory"
		sinks.out = { type = "console", channel = "c" }
		[sources.in]
		type = %q
		listen = ":0"
		channels = "c"
		%s`, kind, sourceKeys)
	p := sluice.In(t, map[string]string{"agent.toml": config}).Start(t, "run", "agent.toml")
	p.Until("it listens", func() bool { return listenersListening.MatchString(p.Stderr()) })
	p.AwaitLog("the agent is running")
	found := listenersListening.FindStringSubmatch(p.Stderr())
	return &listenersAgent{Process: p, t: t, network: found[1], address: found[2]}
}

// dial connects until the test ends, and sends text.
func (a *listenersAgent) dial(text string) net.Conn {
	a.t.Helper()
	conn, err := net.Dial(a.network, a.address)
	if err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	if text != "" {
		a.write(conn, text)
	}
	return conn
}

func (a *listenersAgent) write(conn net.Conn, text string) {
	a.t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		a.t.Fatal(err)
	}
}

// post sends a request, and returns the answer.
func (a *listenersAgent) post(body string) (status int, text string) {
	a.t.Helper()
	return a.answerOn(a.dial(listenersRequest(body)))
}

func (a *listenersAgent) answerOn(conn net.Conn) (status int, text string) {
	a.t.Helper()
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (a *listenersAgent) awaitLines(n int) {
	a.t.Helper()
	a.Until(fmt.Sprint(n, " events are printed"), func() bool { return strings.Count(a.Stdout(), "\n") >= n })
}

// stopAndWant stops the agent, and compares what it has printed, in any order.
func (a *listenersAgent) stopAndWant(want []string) {
	a.t.Helper()
	a.Stop()
	got := sluice.Lines(a.Stdout())
	if len(got) != len(want) {
		a.t.Fatalf("%d events arrived, want %d", len(got), len(want))
	}
	sluice.SameLines(a.t, "the events", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// pause freezes the process until it gets SIGCONT.
func (a *listenersAgent) pause() {
	a.Signal(syscall.SIGSTOP)
	a.Until("it is frozen", func() bool { return strings.Contains(a.proc("status"), "(stopped)") })
}

func (a *listenersAgent) proc(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", a.PID(), name))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(text)
}

// figure returns the number that follows a label in one of the process's files.
func (a *listenersAgent) figure(file, label string) int {
	_, rest, _ := strings.Cut(a.proc(file), label)
	n, _ := strconv.Atoi(strings.Fields(rest)[0])
	return n
}

// cpu returns the processor time that the process has used so far.
func (a *listenersAgent) cpu() time.Duration {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(a.proc("stat"))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

func (a *listenersAgent) sockets() (n int) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", a.PID()))
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

// sendAndClose writes each part, a second apart, and closes as a program that never reads does. It returns once the
// agent has closed too.
func (a *listenersAgent) sendAndClose(parts ...string) {
	a.t.Helper()
	before := a.sockets()
	conn := a.dial("")
	a.Until("it accepts", func() bool { return a.sockets() > before })
	for i, part := range parts {
		if i > 0 {
			time.Sleep(time.Second)
		}
		a.write(conn, part)
	}
	_ = conn.Close()
	a.Until("it closes the connection", func() bool { return a.sockets() == before })
}

func listenersBodies(prefix string, n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprintf("%s %06d %s", prefix, i, strings.Repeat("x", 80)))
	}
	return bodies
}

// listenersJoin puts each body between a start and an end.
func listenersJoin(start string, bodies []string, end string) string {
	return start + strings.Join(bodies, end+start) + end
}

func listenersRequest(body string) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func listenersAvroText(text string) string {
	return string(binary.AppendVarint(nil, int64(len(text)))) + text
}

// listenersAvroCall returns the frame of a call with these encoded events. A connection's first has a handshake.
func listenersAvroCall(first bool, events ...string) string {
	var call string
	if first {
		call = strings.Repeat(strings.Repeat("h", 16)+"\x00", 2)
	}
	call += "\x00" + listenersAvroText("appendBatch") + string(binary.AppendVarint(nil, int64(len(events))))
	call += strings.Join(events, "") + "\x00"
	const serialAndOneBuffer = "\x00\x00\x00\x01\x00\x00\x00\x01"
	return serialAndOneBuffer + listenersSized(call)
}

// listenersThriftCall returns the frame of a call, in the compact protocol, with one event.
func listenersThriftCall(body string) string {
	return listenersSized("\x82\x21\x01\x06append\x1c\x28" + string(binary.AppendUvarint(nil, uint64(len(body)))) + body + "\x00\x00")
}

func listenersSized(text string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) + text
}

// listenersReadFrame reads an answer whose length is the last of so many bytes of its head.
func listenersReadFrame(from io.Reader, headBytes int) (string, error) {
	head := make([]byte, headBytes)
	if _, err := io.ReadFull(from, head); err != nil {
		return "", err
	}
	answer := make([]byte, binary.BigEndian.Uint32(head[headBytes-4:]))
	_, err := io.ReadFull(from, answer)
	return string(answer), err
}
