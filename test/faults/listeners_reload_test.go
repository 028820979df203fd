//go:build integration

package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

const consolePipeline = `
	channels.c.type = "memory"
	sinks.out = { type = "console", channel = "c" }
`

// reloadingAgent is an agent whose sources a test replaces. They all have one address.
type reloadingAgent struct {
	*listeningAgent
	shell sluice.Shell
	kind  string
}

// startReloading starts a source named "in".
func startReloading(t *testing.T, kind, network, keys string) *reloadingAgent {
	t.Helper()
	a := &reloadingAgent{
		listeningAgent: &listeningAgent{t: t, network: network, address: freeAddress(t, network)},
		kind:           kind,
	}
	a.shell = sluice.In(t, map[string]string{"agent.toml": consolePipeline + a.source("in", keys)})
	a.Process = startAgent(t, a.shell)
	a.AwaitLog("address=" + a.address)
	return a
}

func freeAddress(t *testing.T, network string) string {
	t.Helper()
	if network == "udp" {
		socket, err := net.ListenPacket(network, "127.0.0.1:0")
		must(t, err)
		defer socket.Close()
		return socket.LocalAddr().String()
	}
	socket, err := net.Listen(network, "127.0.0.1:0")
	must(t, err)
	defer socket.Close()
	return socket.Addr().String()
}

func (a *reloadingAgent) source(name, keys string) string {
	if a.network == "udp" {
		keys += "\nprotocol = 'udp'"
	}
	return fmt.Sprintf("[sources.%s]\ntype = %q\nlisten = %q\nchannels = 'c'\n%s\n", name, a.kind, a.address, keys)
}

func (a *reloadingAgent) reload(sources string) {
	a.t.Helper()
	a.shell.Write(a.t, "agent.toml", consolePipeline+sources)
	a.shell.Run(a.t, 0, "reload", "agent.toml")
}

// replace reloads with one source, and returns once that listens.
func (a *reloadingAgent) replace(name, keys string) {
	a.t.Helper()
	before := len(a.Stderr())
	a.reload(a.source(name, keys))
	a.Until("the new source listens", func() bool { return strings.Contains(a.Stderr()[before:], "address="+a.address) })
	if strings.Contains(a.Stderr(), "address already in use") {
		a.t.Fatal("the new source could not bind at once")
	}
}

func (a *reloadingAgent) printed() int { return strings.Count(a.Stdout(), "\n") }

// sendThroughReloads sends numbered messages on conn while the source is renamed and changed, and wants them all,
// in order. On TCP each write ends in the middle of a message. It returns how many there were.
func (a *reloadingAgent) sendThroughReloads(conn net.Conn, keys string, frame func(body string) string) int {
	a.t.Helper()
	const ahead = 100 // fewer datagrams than a socket holds
	var finish atomic.Bool
	var sent []string
	ended := make(chan error, 1)
	defer finish.Store(true)
	go func() {
		var unsent string
		var err error
		for err == nil && !finish.Load() {
			time.Sleep(time.Millisecond)
			if len(sent)-a.printed() >= ahead {
				continue
			}
			body := fmt.Sprintf("message %06d", len(sent))
			sent = append(sent, body)
			text := unsent + frame(body)
			cut := len(text)
			if a.network == "tcp" {
				cut -= 1 + len(sent)%(len(frame(body))-1)
			}
			unsent = text[cut:]
			_, err = io.WriteString(conn, text[:cut])
		}
		if err == nil && unsent != "" {
			_, err = io.WriteString(conn, unsent)
		}
		ended <- err
	}()
	awaitMore := func() {
		goal := a.printed() + 20
		a.Until("more messages arrive", func() bool { return a.printed() >= goal || len(ended) > 0 })
	}

	awaitMore()
	a.replace("renamed", keys)
	awaitMore()
	a.replace("renamed", keys+"\nmax_event_size = '64KiB'")
	awaitMore()
	a.replace("again", keys+"\npeer_header = 'peer'")
	awaitMore()
	finish.Store(true)
	if err := <-ended; err != nil {
		a.t.Fatalf("the sender was turned away: %v", err)
	}
	a.Stop()
	sluice.SameLines(a.t, "the messages", sluice.Lines(a.Stdout()), sent)
	return len(sent)
}

func TestNoMessageIsLostWhenAReloadRenamesOrChangesAListener(t *testing.T) {
	t.Parallel()
	line := func(body string) string { return body + "\n" }
	syslogLine := func(body string) string { return syslogPrefix + body + "\n" }
	counted := func(body string) string {
		return fmt.Sprint(len(syslogPrefix+body), " ", syslogPrefix, body)
	}
	for name, c := range map[string]struct {
		kind, network, keys string
		frame               func(string) string
	}{
		"syslog over UDP":     {"syslog", "udp", "", syslogLine},
		"syslog over TCP":     {"syslog", "tcp", "", syslogLine},
		"syslog with lengths": {"syslog", "tcp", "", counted},
		"netcat over UDP":     {"netcat", "udp", "", line},
		"netcat over TCP":     {"netcat", "tcp", "ack_every_event = false", line},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := startReloading(t, c.kind, c.network, c.keys)
			a.sendThroughReloads(a.dial(""), c.keys, c.frame)
		})
	}
}

func TestNetcatGoesOnReplyingAfterAReload(t *testing.T) {
	t.Parallel()
	a := startReloading(t, "netcat", "tcp", "")
	conn := a.dial("")
	replies := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(conn)
		replies <- all
	}()
	sent := a.sendThroughReloads(conn, "", func(body string) string { return body + "\n" })
	if got := string(<-replies); got != strings.Repeat("OK\n", sent) {
		t.Errorf("%d lines got %d replies", sent, strings.Count(got, "\n"))
	}
}

func TestAConnectionThatAReloadKeepsGetsTheNewKeys(t *testing.T) {
	t.Parallel()
	for kind, start := range linePrefixes {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := startReloading(t, kind, "tcp", "max_event_size = '100B'")
			conn := a.dial(start + "first\n")
			a.awaitLines(1)
			a.replace("in", "")
			a.write(conn, start+"second\n") // the read that was waiting may still be the old source's
			a.awaitLines(2)
			long := strings.Repeat("x", 50_000)
			a.write(conn, start+long+"\n")
			a.stopAndWant([]string{"first", "second", long})
		})
	}
}

func TestAReloadRefusesNoConnection(t *testing.T) {
	t.Parallel()
	a := startReloading(t, "http", "tcp", "format = 'lines'")
	// The request in hand keeps the old source from ending.
	request := httpRequest("slow")
	slow := a.dial(strings.Replace(strings.TrimSuffix(request, "slow"), "Host:", "Expect: 100-continue\r\nHost:", 1))
	if status, _ := a.answerOn(keptOpen{slow}); status != http.StatusContinue {
		t.Fatalf("the answer was %d", status)
	}
	a.replace("renamed", "format = 'lines'")
	if status, text := a.post("quick"); status != http.StatusOK {
		t.Fatalf("the new source answered %d %s", status, text)
	}
	a.write(slow, "slow")
	if status, text := a.answerOn(slow); status != http.StatusOK {
		t.Fatalf("the old source answered %d %s", status, text)
	}
	a.stopAndWant([]string{"quick", "slow"})
}

type keptOpen struct{ net.Conn }

func (keptOpen) Close() error { return nil }

func TestOnlyOneOfTwoSourcesOnAnAddressTakesItOver(t *testing.T) {
	t.Parallel()
	a := startReloading(t, "netcat", "tcp", "")
	conn := a.dial("first\n")
	a.awaitLines(1)
	a.reload(a.source("another", "") + a.source("in", "peer_header = 'peer'"))
	a.AwaitLog("address already in use")
	for line := range strings.Lines(a.Stderr()) {
		if strings.Contains(line, "address already in use") && !strings.Contains(line, "another") {
			t.Errorf("the wrong source has no socket: %s", line)
		}
	}
	a.write(conn, "second\n")
	a.stopAndWant([]string{"first", "second"})
}

func TestARemovedListenerFreesItsPort(t *testing.T) {
	t.Parallel()
	a := startReloading(t, "syslog", "tcp", "")
	conn := a.dial(syslogPrefix + "first\n")
	a.awaitLines(1)
	a.replace("renamed", "")
	a.write(conn, syslogPrefix+"second\n")
	a.reload("sources.other = { type = 'netcat', protocol = 'udp', listen = ':0', channels = 'c' }")
	if _, err := io.ReadAll(conn); err != nil {
		t.Fatal(err)
	}
	a.Until("the port is free", func() bool {
		socket, err := net.Listen("tcp", a.address)
		return err == nil && socket.Close() == nil
	})
	a.stopAndWant([]string{"first", "second"})
}
