// Package relaytest holds the tests that both of Flume's RPC protocols pass.
package relaytest

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// Protocol is a source and a sink that talk to each other.
type Protocol struct{ Source, Sink pipeline.Definition }

// Sender starts an agent whose feed "in" goes to a sink "out" with more keys.
func (p Protocol) Sender(t *testing.T, address, keys string) *agenttest.Agent {
	t.Helper()
	return agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{p.Sink}, Config: fmt.Sprintf(`
		agent.shutdown_timeout = "100ms"
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		[sinks.out]
		type = %q
		channel = "c"
		address = %q
		max_backoff = "50ms"
		%s`, p.Sink.Type, address, keys)})
}

// Events returns n events, each with an id, a header and a body of its own.
func Events(n int) (events []agenttest.Event) {
	for i := range n {
		events = append(events, agenttest.Event{
			ID: pipeline.DeriveID("test").At(int64(i)), Body: fmt.Sprint("\xff\x00é", i), Headers: map[string]string{"né": fmt.Sprint(i)},
		})
	}
	return events
}

func same(t *testing.T, got, want []agenttest.Event) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d events, want %d; the first are %.30v", len(got), len(want), got[:min(len(got), 3)])
	}
}

// MutualTLS returns the keys of a source and of a sink that trust each other.
func MutualTLS(t *testing.T) (source, sink string) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("agent")
	own := fmt.Sprintf("\ntls.cert_file = %q\ntls.key_file = %q\n", cert, key)
	return own + fmt.Sprintf("tls.client_ca_file = %q\n", ca.File), own + fmt.Sprintf("tls.ca_file = %q\n", ca.File)
}

// Hop checks that events cross whole, ids and missing bodies too, between ends that have these keys.
func (p Protocol) Hop(t *testing.T, sourceKeys, sinkKeys string) {
	receiver := listentest.Start(t, p.Source, sourceKeys, "")
	events := Events(5000)
	events[1].Body = ""
	events[2].Body = ""
	events[2].NoBody = true
	events[2].Headers = nil
	p.Sender(t, receiver.Address, sinkKeys).Feed("in", events...)
	same(t, receiver.Await("out", len(events)), events)
}

// Contract checks what does not depend on the keys.
func (p Protocol) Contract(t *testing.T) {
	agenttest.CheckSample(t, p.Source, "README.md")
	agenttest.CheckSample(t, p.Sink, "README.md")
	for name, test := range map[string]func(*testing.T){
		"only an event that is too large alone is rejected": p.tooLarge,
		"a full channel makes the sender wait":              p.full,
		"a stop never refuses events that are queued":       p.stopped,
		"a silent agent is given up":                        p.silent,
		"a large event that is hung up on stops no other":   p.hungUpOn,
		"a login in the address is refused unquoted":        p.login,
		"junk costs only its connection":                    p.junk,
		"a sender with no certificate is not heard":         p.stranger,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

func (p Protocol) tooLarge(t *testing.T) {
	receiver := listentest.Start(t, p.Source, `max_request_size = "2KiB"`, "capacity = 20")
	events := Events(300)
	sender := p.Sender(t, receiver.Address, "")
	events[150].Body = strings.Repeat("x", 1<<20)
	sender.Feed("in", events...)
	same(t, receiver.Await("out", 299), slices.Delete(events, 150, 151))
	agenttest.Eventually(t, "the sender has settled all", func() bool { return sender.Component("out").In == 300 })
	if letters := sender.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, "max_request_size") {
		t.Errorf("%d dead letters", len(letters))
	}
}

func (p Protocol) full(t *testing.T) {
	receiver := listentest.Start(t, p.Source, `ack = "committed"`, "capacity = 10")
	resume := receiver.Stall()
	events := Events(30)
	sender := p.Sender(t, receiver.Address, "batch_size = 10")
	sender.Feed("in", events...)
	agenttest.Eventually(t, "the sender is refused", func() bool { return strings.Contains(sender.Log(), "its channel is full") })
	resume()
	same(t, receiver.Await("out", 30), events)
}

func (p Protocol) stopped(t *testing.T) {
	setup := listentest.Setup(p.Source, "", "")
	setup.Config += "\n[agent]\nshutdown_timeout = '50ms'"
	receiver := listentest.StartWith(t, setup)
	receiver.Intercept("out", func(ctx context.Context, _ *pipeline.Batch) error {
		<-ctx.Done()
		return ctx.Err()
	})
	sender := p.Sender(t, receiver.Address, "")
	sender.Feed("in", Events(1)...)
	agenttest.Eventually(t, "the request is in", func() bool { return receiver.Component("in").In == 1 })
	_ = receiver.Stop() // it may complain of what it could not deliver
	if n := receiver.Metric("in", "refused_requests"); n != 0 {
		t.Errorf("%d requests were refused", n)
	}
}

func (p Protocol) junk(t *testing.T) {
	receiver := listentest.Start(t, p.Source, `idle_timeout = "1s"`, "")
	sender := p.Sender(t, receiver.Address, "")
	events := Events(2)
	sender.Feed("in", events[0])
	receiver.Await("out", 1)
	for _, junk := range []string{"GET / HTTP/1.1\r\n\r\n", strings.Repeat("\x00", 12), "\x00\xff\x00\x01\x00\x00\x00\x01\x00\xff\x00\x00 and no more"} {
		if answer, _ := io.ReadAll(receiver.Dial(junk)); len(answer) > 0 { // the last waits out the sender's idle connection too
			t.Errorf("%q got the answer %q", junk, answer)
		}
	}
	sender.Feed("in", events[1])
	same(t, receiver.Await("out", 2), events)
	if receiver.Metric("in", "broken_connections") < 3 {
		t.Errorf("the log is\n%s", receiver.Log())
	}
}

func (p Protocol) stranger(t *testing.T) {
	sourceKeys, _ := MutualTLS(t)
	receiver := listentest.Start(t, p.Source, sourceKeys, "")
	sender := p.Sender(t, receiver.Address, "tls.insecure_skip_verify = true")
	sender.Feed("in", Events(1)...)
	agenttest.Eventually(t, "the sender fails", func() bool { return sender.Component("out").Health != nil })
	if receiver.Component("in").In != 0 || sender.DeadLetters() != nil {
		t.Error("the event did not wait")
	}
}
