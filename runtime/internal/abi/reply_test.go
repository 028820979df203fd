package abi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func rec(event uint32, o op, name, value string) []byte {
	r := le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint32(nil, event), uint16(o)), uint16(len(name))), uint32(len(value)))
	return append(r, name+value...)
}

func bounds(call Call) Bounds {
	b := Bounds{Call: call, Events: 1, Finished: 1, EventBytes: 1000, TotalBytes: 2000}
	if call == Process {
		b.Events = 4
		b.Finished = 4
	}
	return b
}

func TestMalformedReplies(t *testing.T) {
	drop := rec(1, opDrop, "", "")
	emit := rec(0, opEmit, "", "x")
	for _, c := range []struct {
		call  Call
		reply []byte
		want  string
	}{
		{Process, drop[:11], "byte 0 is cut short"},
		{Process, slices.Concat(drop, rec(2, opSetBody, "", "xy")[:13]), "byte 12 is cut short"},
		{Process, slices.Concat(drop, emit), "out of order"},
		{Process, rec(4, opDrop, "", ""), "does not exist"},
		{Process, rec(0, 0, "", ""), "unknown op"},
		{Process, rec(0, opCount+1, "", ""), "unknown op"},
		{Process, rec(0, 0x200|opSetBody, "", ""), "unknown op"},
		{Process, slices.Concat(emit, rec(0, onEmitted|opDrop, "", "")), "not allowed"},
		{Process, slices.Concat(emit, rec(1, onEmitted|opSetBody, "", "")), "follows none"},
		{Process, rec(0, opDrop, "", "x"), "does not take"},
		{Process, rec(0, opSetBody, "x", ""), "does not take"},
		{Process, rec(0, opCount, "n", "1234"), "not a u64"},
		{Init, emit, "not allowed"},
		{Tick, rec(0, opSetBody, "", ""), "not allowed"},
		{Tick, rec(0, opFail, "", ""), "not allowed"},
		{Tick, rec(1, opEmit, "", ""), "does not exist"},
	} {
		reply, err := Parse(c.reply, bounds(c.call))
		if err == nil || !strings.Contains(err.Error(), c.want) || reply.Events != 0 || len(reply.records) != 0 {
			t.Errorf("%x: got %v, %v; want nothing and %q", c.reply, reply, err, c.want)
		}
	}
}

func TestOversizedReplyKeepsEarlierEvents(t *testing.T) {
	big := func(event uint32) []byte { return rec(event, opSetBody, "", strings.Repeat("x", 900)) }
	for _, c := range []struct {
		reply        []byte
		want         error
		events, kept int
	}{
		{slices.Concat(big(0), big(2), big(2)), ErrEventOutput, 2, 912},
		{slices.Concat(big(0), big(1), big(3)), ErrCallOutput, 3, 1824},
		{slices.Repeat(rec(1, opEmit, "", ""), 8), ErrEventOutput, 1, 0},
	} {
		if reply, err := Parse(c.reply, bounds(Process)); !errors.Is(err, c.want) || reply.Events != c.events || len(reply.records) != c.kept {
			t.Errorf("got %d events in %d bytes, and %v; want %d in %d", reply.Events, len(reply.records), err, c.events, c.kept)
		}
	}
}

type plainHost struct{}

func (plainHost) Fail(e pipeline.Event, reason string) { e.Fail(reason) }
func (plainHost) Count([]byte, uint64)                 {}

type applier Reply

func (a applier) Intercept(_ context.Context, b *pipeline.Batch) error {
	Reply(a).Apply(b, 1, plainHost{})
	return nil
}

// FuzzReply checks that whatever Parse returns can be applied, and touches only the events that it answers for.
func FuzzReply(f *testing.F) {
	f.Add(slices.Concat(rec(0, opEmit, "", "a"), rec(0, onEmitted|opSetHeader, "k", "v"), rec(0, opCount, "n", "12345678")), uint8(4))
	f.Add(slices.Concat(rec(0, opFail, "", "no"), rec(1, opRoute, "c", ""), rec(3, opRemoveBody, "", "")), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, finished uint8) {
		reply, _ := Parse(data, bounds(Init))
		reply.ApplyInit(plainHost{})
		reply, _ = Parse(data, bounds(Tick))
		reply.ApplyTick(pipeline.NewBatch(), plainHost{})

		limits := bounds(Process)
		limits.Finished = int(finished % 5)
		reply, _ = Parse(data, limits)
		b := pipeline.NewBatch()
		for i := range 6 {
			b.Add([]byte{byte(i)})
		}
		result, err := agenttest.Apply(t.Context(), applier(reply), b)
		if err != nil || reply.Events > limits.Finished || reply.Bytes > limits.TotalBytes ||
			b.Len() != 6+result.Added-result.Filtered-len(result.Failures) {
			t.Fatalf("%+v gave %d events, %+v, %v", reply, b.Len(), result, err)
		}
		for i := 1 + reply.Events; i < 6; i++ {
			if e := b.At(b.Len() - 6 + i); !slices.Equal(e.Body(), []byte{byte(i)}) || e.HeaderCount() != 0 {
				t.Fatalf("event %d became %q", i, e.Body())
			}
		}
	})
}
