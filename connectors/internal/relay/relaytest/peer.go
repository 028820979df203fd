package relaytest

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// proxy stands before a receiver. forward passes on what a sender writes, and the connection ends when it returns.
func proxy(t *testing.T, receiver string, forward func(to io.Writer, from io.Reader)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for sender, err := listener.Accept(); err == nil; sender, err = listener.Accept() {
			running.Go(func() {
				defer sender.Close()
				onward, err := net.Dial("tcp", receiver)
				if err != nil {
					return
				}
				defer onward.Close()
				running.Go(func() { _, _ = io.Copy(sender, onward) })
				forward(onward, sender)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

func (p Protocol) silent(t *testing.T) {
	receiver := listentest.Start(t, p.Source, "", "")
	var back atomic.Bool
	address := proxy(t, receiver.Address, func(to io.Writer, from io.Reader) {
		if !back.Load() {
			to = io.Discard
		}
		_, _ = io.Copy(to, from)
	})
	sender := p.Sender(t, address, `timeout = "1s"`)
	sender.Feed("in", Events(1)...)
	agenttest.Eventually(t, "health says so", func() bool { return strings.Contains(fmt.Sprint(sender.Component("out").Health), "no answer") })
	back.Store(true)
	same(t, receiver.Await("out", 1)[:1], Events(1))
}

// hungUpOn has a peer that, like Flume, closes the connection on a request that is too large.
func (p Protocol) hungUpOn(t *testing.T) {
	receiver := listentest.Start(t, p.Source, "", "")
	address := proxy(t, receiver.Address, func(to io.Writer, from io.Reader) { _, _ = io.CopyN(to, from, 1<<20) })
	events := Events(2)
	events[0].Body = strings.Repeat("x", 2<<20)
	sender := p.Sender(t, address, "")
	sender.Feed("in", events...)
	same(t, receiver.Await("out", 1), events[1:])
}

func (p Protocol) login(t *testing.T) {
	for _, address := range []string{"hunter2@collector:4141", "me:hunter2@collector:4141"} {
		err := agenttest.Check(t, agenttest.Setup{Components: []pipeline.Definition{p.Sink}, Config: fmt.Sprintf(`
			sources.in = { type = "feed", channels = "c" }
			channels.c.type = "memory"
			sinks.out = { type = %q, channel = "c", address = %q }`, p.Sink.Type, address)})
		if text := fmt.Sprint(err); !strings.Contains(text, "a login does not go") || strings.Contains(text, "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
