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
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

const syslogPrefix = "<34>Jan  4 22:14:15 web1 "

var listeningLine = regexp.MustCompile(`protocol=(\w+) address=(\S+)`)

// listeningAgent is a process with one listening source, whose events a console sink prints.
type listeningAgent struct {
	*sluice.Process
	t                *testing.T
	network, address string
}

func startListening(t *testing.T, kind, sourceKeys string) *listeningAgent {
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
	p.Until("it listens", func() bool { return listeningLine.MatchString(p.Stderr()) })
	p.AwaitLog("the agent is running")
	found := listeningLine.FindStringSubmatch(p.Stderr())
	return &listeningAgent{Process: p, t: t, network: found[1], address: found[2]}
}

// dial connects until the test ends, and sends text.
func (a *listeningAgent) dial(text string) net.Conn {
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

func (a *listeningAgent) write(conn net.Conn, text string) {
	a.t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		a.t.Fatal(err)
	}
}

// post sends a request, and returns the answer.
func (a *listeningAgent) post(body string) (status int, text string) {
	a.t.Helper()
	return a.answerOn(a.dial(httpRequest(body)))
}

func (a *listeningAgent) answerOn(conn net.Conn) (status int, text string) {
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

func (a *listeningAgent) awaitLines(n int) {
	a.t.Helper()
	a.Until(fmt.Sprint(n, " events are printed"), func() bool { return strings.Count(a.Stdout(), "\n") >= n })
}

// stopAndWant stops the agent, and compares what it has printed, in any order.
func (a *listeningAgent) stopAndWant(want []string) {
	a.t.Helper()
	a.Stop()
	got := sluice.Lines(a.Stdout())
	if len(got) != len(want) {
		a.t.Fatalf("%d events arrived, want %d", len(got), len(want))
	}
	sluice.SameSet(a.t, "the events", got, want)
}

// pause freezes the process until it gets SIGCONT.
func (a *listeningAgent) pause() {
	a.Signal(syscall.SIGSTOP)
	a.Until("it is frozen", func() bool { return strings.Contains(a.proc("status"), "(stopped)") })
}

func (a *listeningAgent) proc(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", a.PID(), name))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(text)
}

// figure returns the number that follows a label in one of the process's files.
func (a *listeningAgent) figure(file, label string) int {
	_, rest, _ := strings.Cut(a.proc(file), label)
	n, _ := strconv.Atoi(strings.Fields(rest)[0])
	return n
}

// cpu returns the processor time that the process has used so far.
func (a *listeningAgent) cpu() time.Duration {
	const (
		userField   = 13
		systemField = 14
		tick        = 10 * time.Millisecond
	)
	fields := strings.Fields(a.proc("stat"))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

func (a *listeningAgent) sockets() (n int) {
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
func (a *listeningAgent) sendAndClose(parts ...string) {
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

// framed puts each body between a start and an end.
func framed(start string, bodies []string, end string) string {
	return start + strings.Join(bodies, end+start) + end
}

func httpRequest(body string) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func avroText(text string) string {
	return string(binary.AppendVarint(nil, int64(len(text)))) + text
}

// avroCall returns the frame of a call with these encoded events. A connection's first has a handshake.
func avroCall(first bool, events ...string) string {
	var call string
	if first {
		call = strings.Repeat(strings.Repeat("h", 16)+"\x00", 2)
	}
	call += "\x00" + avroText("appendBatch") + string(binary.AppendVarint(nil, int64(len(events))))
	call += strings.Join(events, "") + "\x00"
	const serialAndOneBuffer = "\x00\x00\x00\x01\x00\x00\x00\x01"
	return serialAndOneBuffer + withLength(call)
}

// thriftCall returns the frame of a call, in the compact protocol, with one event.
func thriftCall(body string) string {
	return withLength("\x82\x21\x01\x06append\x1c\x28" + string(binary.AppendUvarint(nil, uint64(len(body)))) + body + "\x00\x00")
}

func withLength(text string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) + text
}

// readFrame reads an answer whose length is the last of so many bytes of its head.
func readFrame(from io.Reader, headBytes int) (string, error) {
	head := make([]byte, headBytes)
	if _, err := io.ReadFull(from, head); err != nil {
		return "", err
	}
	answer := make([]byte, binary.BigEndian.Uint32(head[headBytes-4:]))
	_, err := io.ReadFull(from, answer)
	return string(answer), err
}

func paddedBodies(prefix string, n int) []string {
	return sluice.Numbered(prefix+" %06d "+strings.Repeat("x", 80), 0, n)
}
