package abi

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

func rec(event uint32, o op, name, value string) []byte {
	r := le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint32(nil, event), uint16(o)), uint16(len(name))), uint32(len(value)))
	return append(r, name+value...)
}

func TestMalformedReplies(t *testing.T) {
	drop := rec(1, opDrop, "", "")
	emit := rec(0, opEmit, "", "x")
	for _, c := range []struct {
		of    subject
		reply []byte
		want  string
	}{
		{ofEvent, drop[:11], "byte 0 is cut short"},
		{ofEvent, slices.Concat(drop, rec(2, opSetBody, "", "xy")[:13]), "byte 12 is cut short"},
		{ofEvent, slices.Concat(drop, emit), "out of order"},
		{ofEvent, rec(4, opDrop, "", ""), "does not exist"},
		{ofEvent, rec(0, 0, "", ""), "unknown op"},
		{ofEvent, rec(0, opRemoveField+1, "", ""), "unknown op"},
		{ofEvent, rec(0, 0x200|opSetBody, "", ""), "unknown op"},
		{ofEvent, slices.Concat(emit, rec(0, onEmitted|opDrop, "", "")), "not allowed"},
		{ofEvent, slices.Concat(emit, rec(1, onEmitted|opSetBody, "", "")), "follows none"},
		{ofEvent, rec(0, opDrop, "", "x"), "does not take"},
		{ofEvent, rec(0, opSetBody, "x", ""), "does not take"},
		{ofEvent, rec(0, opCount, "n", "1234"), "not a u64"},
		{ofInit, emit, "not allowed"},
		{ofTick, rec(0, opSetBody, "", ""), "not allowed"},
		{ofTick, rec(0, opFail, "", ""), "not allowed"},
		{ofTimer, rec(0, opSetField, "a", "1"), "not allowed"},
		{ofEvent, rec(0, opRemoveField, "a", "1"), "does not take"},
	} {
		checker := checker{subject: c.of, events: 4}
		records, err := checker.check(c.reply, 4)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(records) != 0 {
			t.Errorf("%x: got %x, %v; want nothing and %q", c.reply, records, err, c.want)
		}
	}
}

type plainHost struct{}

func (plainHost) Fail(e pipeline.Event, reason string) { e.Fail(reason) }
func (plainHost) Count([]byte, uint64)                 {}

// A replier is an interceptor that gives one reply for the events 1 to 4 of a batch. It first shows the host the reply's
// records up to the event peek, as an import would, and then gets as far as the event cursor.
type replier struct {
	reply        []byte
	peek, cursor int

	finished int
	err      error
}

func (r *replier) Intercept(ctx context.Context, b *pipeline.Batch) error {
	steps := step.New(step.Config{MaxOutput: 1000, Host: plainHost{}})
	r.finished, r.err = steps.Process(ctx, r, b, 1, 5)
	return nil
}

func (r *replier) RunSteps(_ context.Context, s *step.Steps) error {
	reader := ReadEvents(s, 1, 4, 1500)
	if err := reader.ApplyThrough(r.reply, r.peek); err != nil {
		return err
	}
	return reader.ApplyBefore(r.reply, r.cursor)
}

// run applies the reply to six events, whose bodies are their indexes.
func (r *replier) run(t *testing.T) (*pipeline.Batch, agenttest.Result) {
	b := agenttest.Batch(agenttest.Lines("0", "1", "2", "3", "4", "5")...)
	result, err := agenttest.Apply(t.Context(), r, b)
	if err != nil {
		t.Fatal(err)
	}
	return b, result
}

func TestTooMuchOutput(t *testing.T) {
	big := func(event uint32) []byte { return rec(event, opSetBody, "", strings.Repeat("x", 900)) }
	for name, c := range map[string]struct {
		reply              []byte
		err                error
		finished, failures int
	}{
		"for one event fails it":       {slices.Concat(big(3), big(3)), nil, 4, 1},
		"in empty events fails it too": {slices.Repeat(rec(1, opEmit, "", ""), 8), nil, 4, 1},
		"for a call leaves the rest":   {slices.Concat(big(0), big(1), big(3)), ErrCallOutput, 2, 0},
	} {
		r := &replier{reply: c.reply, cursor: 4}
		_, result := r.run(t)
		if !errors.Is(r.err, c.err) || r.finished != c.finished || len(result.Failures) != c.failures {
			t.Errorf("%s: %d finished, with %v and %v", name, r.finished, r.err, result.Failures)
		}
	}
}

func TestAnUnfinishedEventKeepsNoEditThatWasAppliedEarly(t *testing.T) {
	reply := slices.Concat(rec(0, opSetBody, "", "done"), rec(2, opSetBody, "", "void"), rec(2, opEmit, "", "void"))
	r := &replier{reply: reply, peek: 2, cursor: 2}
	b, _ := r.run(t)
	got := agenttest.Bodies(agenttest.EventsOf(b))
	if r.finished != 2 || !slices.Equal(got, []string{"0", "done", "2", "3", "4", "5"}) {
		t.Errorf("%d finished, as %q", r.finished, got)
	}
}

// FuzzReply checks that any reply can be applied or refused, and touches only the events that it finishes.
func FuzzReply(f *testing.F) {
	f.Add(slices.Concat(rec(0, opEmit, "", "a"), rec(0, onEmitted|opSetHeader, "k", "v"), rec(0, opCount, "n", "12345678")), uint8(0), uint8(4))
	f.Add(slices.Concat(rec(0, opFail, "", "no"), rec(1, opRoute, "c", ""), rec(3, opRemoveBody, "", "")), uint8(1), uint8(2))
	f.Add(slices.Concat(rec(1, opSetBody, "", "{}"), rec(1, opSetField, "a[2].b", "[1]"), rec(1, opRemoveField, "a.0", "")), uint8(1), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, peek, cursor uint8) {
		_, _ = ApplyInit(data, plainHost{})
		r := &replier{reply: data, peek: int(peek % 4), cursor: int(cursor % 5)}
		b, result := r.run(t)
		if b.Len() != 6+result.Added-result.Filtered-len(result.Failures) {
			t.Fatalf("got %d events, and %+v", b.Len(), result)
		}
		for i := 1 + r.finished; i < 6; i++ {
			if e := b.At(b.Len() - 6 + i); string(e.Body()) != strconv.Itoa(i) || e.HeaderCount() != 0 {
				t.Fatalf("event %d became %q", i, e.Body())
			}
		}
	})
}
