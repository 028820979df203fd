package avro

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestARequestInFlightAtAStopGetsItsAnswer(t *testing.T) {
	a := listentest.Start(t, Source, `ack = "delivered"`, "")
	resume := a.Stall()
	idle := a.Dial()
	conn := a.Dial(frame(1, strings.Repeat("c", 16)+"\x00"+string(protocolHash[:])+"\x00", "\x00\x0cappend\x00\x02a"))
	agenttest.Eventually(t, "the request is in", func() bool { return a.Component("in").In == 1 })
	go func() {
		_, _ = io.ReadAll(idle) // the stop closes it
		resume()
	}()
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	const ok = "\x00\x00\x00"
	if answer, err := io.ReadAll(conn); err != nil || !strings.HasSuffix(string(answer), ok) || len(a.Received("out")) != 1 {
		t.Errorf("the answer is %q: %v", answer, err)
	}
}

func TestADrainDoesNotWaitForSenders(t *testing.T) {
	if log := agenttest.Drain(t, listentest.Setup(Source, "", "")).Log(); strings.Contains(log, "listening") {
		t.Errorf("the log is\n%s", log)
	}
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	const events = 10_000
	call := append(binary.AppendVarint(nil, events), strings.Repeat("\x02\x02k\x02v\x00\x02b", events)+"\x00"...)
	eventsMeta := make([]byte, events*eventMetaSize)
	sent := pipeline.NewBatch()
	if err := decodeCall(sent, &decoder{rest: call}, "appendBatch", eventsMeta); err != nil || sent.Len() != events {
		t.Fatalf("%d events: %v", sent.Len(), err)
	}
	c := &caller{to: io.Discard, sluice: true}
	allocations := testing.AllocsPerRun(3, func() {
		b := pipeline.NewBatch()
		defer b.Release()
		c.serial = 0
		c.from = strings.NewReader(frame(1, "\x00\x00\x00"))
		_, err := c.Call(sent, 0, events)
		if err = errors.Join(err, decodeCall(b, &decoder{rest: call}, "appendBatch", eventsMeta)); err != nil {
			t.Error(err)
		}
	})
	if allocations > events/50 { // a batch that was not pooled grows a few dozen times
		t.Errorf("%v allocations for %d events", allocations, events)
	}
}

func TestStalledRequestsDoNotStarveTheOthers(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, `max_request_size = "1KiB"`, "")
	whole := frame(1, strings.Repeat("x", 1024))
	sender := rpc.Sender(t, a.Address, "")
	agenttest.Eventually(t, "one gives way", func() bool {
		a.Dial(whole[:len(whole)-1])
		sent := len(a.Received("out"))
		sender.Feed("in", agenttest.Lines("a")...)
		a.Await("out", sent+1)
		return strings.Contains(a.Log(), "had stalled")
	})
}

func TestWhatTheOtherEndSaysIsPrivate(t *testing.T) {
	const failure = "\x00\x02\x00" + "\x0csecret"
	c := &caller{to: io.Discard, from: strings.NewReader(frame(1, failure))}
	_, err := c.Call(agenttest.Batch(agenttest.Lines("secret")...), 0, 1)
	if err == nil || !strings.Contains(err.Error(), "secret") || strings.Contains(pipeline.Public(err.Error()), "secret") {
		t.Errorf("got %v", err)
	}
}
