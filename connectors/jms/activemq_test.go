//go:build integration

package jms

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

const password = "pass:word <1>"

// activeMQ is a real broker and a Java producer.
type activeMQ struct {
	*servers.ActiveMQ
	// send gives testdata/Send.java an order, and waits until it is carried out.
	send func(t *testing.T, order string)
}

func TestActiveMQ(t *testing.T) {
	mq := activeMQ{ActiveMQ: servers.ForTest(t, servers.StartActiveMQ, servers.ActiveMQConfig{Username: "sluice", Password: password})}
	java := mq.Client(t.Context(), "testdata/Send.java", "tcp://"+mq.OpenWire, "sluice", password)
	java.Stderr = os.Stderr
	orders, err := java.StdinPipe()
	must(t, err)
	stdout, err := java.StdoutPipe()
	must(t, err)
	must(t, java.Start())
	t.Cleanup(func() { _ = java.Wait() }) // the test's context has killed it
	replies := bufio.NewScanner(stdout)
	mq.send = func(t *testing.T, order string) {
		t.Helper()
		fmt.Fprintln(orders, order)
		if !replies.Scan() || replies.Text() != "sent" {
			t.Fatalf("the producer answered %q to %q", replies.Text(), order)
		}
	}

	t.Run("kinds of message", mq.kinds)
	t.Run("content that STOMP leaves out", mq.opaque)
	t.Run("a content-length property", mq.lengths)
	t.Run("silence", mq.silence)
	t.Run("selector", mq.selector)
	t.Run("durable topic", mq.durableTopic)
	t.Run("stalled sink", mq.stalledSink)
	t.Run("refusals", mq.refusals)
	t.Run("restart", mq.restart)
}

func (mq activeMQ) setup(keys string) agenttest.Setup {
	return setup(mq.STOMP, fmt.Sprintf("username = 'sluice'\npassword = %q\n%s", password, keys))
}

// finish starts an agent, stops it once it has n events, and returns those.
func (mq activeMQ) finish(t *testing.T, keys string, n int) []agenttest.Event {
	t.Helper()
	a := agenttest.Start(t, mq.setup(keys))
	a.Await("out", n)
	must(t, a.Stop())
	return a.Received("out")
}

func numbers(from, to int) (bodies []string) {
	for n := from; n < to; n++ {
		bodies = append(bodies, strconv.Itoa(n))
	}
	return bodies
}

func (mq activeMQ) kinds(t *testing.T) {
	mq.send(t, "queue kinds kinds")
	a := agenttest.Start(t, mq.setup("queue = 'kinds'\nmax_event_size = '1KiB'\nprefetch = 2")) // fewer than are too large
	events := a.Await("out", 5)
	must(t, a.Stop())
	wantBodies(t, events, "grüße\n😀", "\x00\n\xff\x00", "a\x00b\x00\nc", "a\x00b\x00\nc😀", "last")
	for i, want := range []map[string]string{
		{"note": "a:b\\n\r\nc é", "total": "42", "paid": "true", "correlation-id": "order-7", "destination": "/queue/kinds", "ack": ""},
		{"ratio": "0.5", "content-length": ""},
	} {
		for name, value := range want {
			if got := events[i].Headers[name]; got != value {
				t.Errorf("event %d has %s = %q, want %q", i, name, got, value)
			}
		}
	}
	letters := a.DeadLetters()
	if len(letters) != 3 {
		t.Fatalf("got %d dead letters, want 3", len(letters))
	}
	for i, reason := range []string{"max_event_size", "max_event_size", "headers"} {
		if !strings.Contains(letters[i].Reason, reason) || letters[i].Headers["message-id"] == "" {
			t.Errorf("dead letter %d has the reason %q and the headers %v", i, letters[i].Reason, letters[i].Headers)
		}
	}

	// What was not acknowledged comes with this one: the two that a higher limit lets through.
	mq.send(t, "queue kinds 0 1")
	next := agenttest.Start(t, mq.setup("queue = 'kinds'"))
	got := slices.SortedFunc(slices.Values(next.Await("out", 3)), func(a, b agenttest.Event) int { return strings.Compare(a.Body, b.Body) })
	wantBodies(t, got, strings.Repeat("\x00", 200_000), "0", strings.Repeat("x", 200_000))
	awaitHealth(t, next, "stay with the broker (1 so far)")
}

func (mq activeMQ) opaque(t *testing.T) {
	mq.send(t, "queue opaque opaque")
	a := agenttest.Start(t, mq.setup("queue = 'opaque'\nprefetch = 2"))
	agenttest.Eventually(t, "the last message", func() bool { return slices.Contains(agenttest.Bodies(a.Received("out")), "last") })
	must(t, a.Stop())
	wantBodies(t, a.Received("out"), "", "last")
	if letters := a.DeadLetters(); len(letters) != 3 || !strings.Contains(letters[0].Reason, "Map, Object and Stream") {
		t.Errorf("got the dead letters %+v", letters)
	}
	// The broker still has all three.
	wantBodies(t, mq.finish(t, "queue = 'opaque'\naccept_empty = true", 3), "", "", "")
}

func (mq activeMQ) lengths(t *testing.T) {
	mq.send(t, "queue lengths lengths")
	a := agenttest.Start(t, mq.setup("queue = 'lengths'"))
	agenttest.Eventually(t, "all have come", func() bool { return len(a.Received("out")) == 7 || a.Component("in").Health != nil })
	must(t, a.Component("in").Health)
	must(t, a.Stop())
	wantBodies(t, a.Received("out"), "a\x00\nMESSAGE\nack:1\n\nb\x00\n", "text 2", "text many", "text 300", "text 6", "text 0", "text 1000000")

	mq.send(t, "queue lengths 0 1")
	wantBodies(t, mq.finish(t, "queue = 'lengths'", 1), "0")
}

func (mq activeMQ) silence(t *testing.T) {
	a := agenttest.Start(t, mq.setup("queue = 'silence'\nheartbeat = '300ms'"))
	mq.send(t, "queue silence 0 1")
	a.Await("out", 1)
	must(t, servers.Freeze(mq.PID()))
	thaw := func() { must(t, syscall.Kill(mq.PID(), syscall.SIGCONT)) }
	t.Cleanup(thaw)
	awaitHealth(t, a, "no heartbeat")
	thaw()
	mq.send(t, "queue silence 1 2")
	agenttest.Eventually(t, "the next message", func() bool {
		return slices.Contains(agenttest.Bodies(a.Received("out")), "1") && a.Component("in").Health == nil
	})
}

func (mq activeMQ) selector(t *testing.T) {
	mq.send(t, "queue picky 0 10")
	wantBodies(t, mq.finish(t, "queue = 'picky'\nmessage_selector = '''n >= 7\r\n  AND path = 'c:\\new' '''", 3), numbers(7, 10)...)
	wantBodies(t, mq.finish(t, "queue = 'picky'", 7), numbers(0, 7)...)
}

func (mq activeMQ) durableTopic(t *testing.T) {
	const keys = "topic = 'prices'\nsubscription = 'archive'\nclient_id = 'agent:1'\nprefetch = 7\n"
	wantBodies(t, agenttest.Drain(t, mq.setup(keys+"drain_quiet = '10ms'")).Received("out"))
	mq.send(t, "topic prices 0 50")
	wantBodies(t, agenttest.Drain(t, mq.setup(keys)).Received("out"), numbers(0, 50)...)
	mq.send(t, "topic prices 50 60")
	wantBodies(t, mq.finish(t, keys, 10), numbers(50, 60)...)
}

func (mq activeMQ) stalledSink(t *testing.T) {
	stalled := mq.setup("queue = 'stalled'\nprefetch = 20")
	stalled.Config += "[agent]\nshutdown_timeout = '300ms'"
	a := agenttest.Start(t, stalled)
	offered := make(chan []agenttest.Event, 1)
	a.Intercept("out", func(ctx context.Context, b *pipeline.Batch) error {
		select {
		case offered <- agenttest.EventsOf(b):
		default:
		}
		<-ctx.Done()
		return ctx.Err()
	})
	mq.send(t, "queue stalled 0 100")
	agenttest.Eventually(t, "the source has read ahead", func() bool { return a.Component("in").In >= 20 })
	first := <-offered
	_ = a.Stop() // it may complain of what it could not deliver
	if n := a.Component("in").In; n != 20 {
		t.Errorf("the source read %d messages, with a prefetch of 20", n)
	}

	again := mq.finish(t, "queue = 'stalled'", 100)
	wantBodies(t, again, numbers(0, 100)...)
	for i, e := range first {
		if e.ID != again[i].ID {
			t.Errorf("message %s had the id %v, and then %v", e.Body, e.ID, again[i].ID)
		}
	}
}

func (mq activeMQ) refusals(t *testing.T) {
	a := agenttest.Start(t, setup(mq.STOMP, "queue = 'q'\nusername = 'sluice'\npassword = 'hunter2'"))
	awaitHealth(t, a, "password is invalid")
	if strings.Contains(a.Log(), "hunter2") {
		t.Errorf("the log shows the password:\n%s", a.Log())
	}
	awaitHealth(t, agenttest.Start(t, mq.setup("queue = 'q'\nmessage_selector = 'n >'")), `subscribe to "/queue/q": the broker says`)
}

func (mq activeMQ) restart(t *testing.T) {
	const total = 1000
	a := agenttest.Start(t, mq.setup("queue = 'restart'\nprefetch = 50"))
	halfway := make(chan struct{}, 1)
	resume := make(chan struct{})
	written := 0
	a.Intercept("out", func(ctx context.Context, b *pipeline.Batch) error {
		written += b.Len()
		if written < total/2 {
			return nil
		}
		select {
		case halfway <- struct{}{}:
		default:
		}
		select {
		case <-resume:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	mq.send(t, fmt.Sprint("queue restart 0 ", total))
	<-halfway
	must(t, mq.Kill())
	awaitHealth(t, a, mq.STOMP)
	close(resume)
	must(t, mq.Start(t.Context()))

	agenttest.Eventually(t, "the last message", func() bool {
		return slices.Contains(agenttest.Bodies(a.Received("out")), strconv.Itoa(total-1))
	})
	events := a.Received("out")
	ids := map[pipeline.ID]bool{}
	bodies := map[string]bool{}
	for _, e := range events {
		ids[e.ID] = true
		bodies[e.Body] = true
	}
	if len(ids) != total || len(bodies) != total || len(events) == total {
		t.Errorf("got %d events, with %d ids and %d bodies; want %d and some repeats", len(events), len(ids), len(bodies), total)
	}
	if err := a.Component("in").Health; err != nil {
		t.Errorf("health is still %v", err)
	}
}
