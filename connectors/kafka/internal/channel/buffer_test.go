package channel

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

func noWait() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func upTo(n int) pipeline.Size { return pipeline.Size{Events: n, Bytes: 1 << 30} }

func TestTheSafeOffsetFollowsTheSettledPrefix(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		gaps := seed%2 == 1
		buf := new(buffer)
		from := buf.Origin("p")
		var unsettled []string // each body is its offset
		var open []transaction.Take
		var safe int64
		for range 200 {
			switch action := random.IntN(4); {
			case action == 0:
				b := pipeline.NewBatch()
				next := from.Next()
				for range random.IntN(8) {
					if gaps {
						next += random.Int64N(3)
					}
					unsettled = append(unsettled, string(b.Add(strconv.AppendInt(nil, next, 10)).Body()))
					next++
				}
				if err := from.Send(noWait(), b, next); err != nil {
					t.Fatal(err)
				}
			case action == 1:
				if take, err := buf.take(noWait(), upTo(1+random.IntN(10))); err == nil {
					open = append(open, take)
				}
			case len(open) > 0:
				i := random.IntN(len(open))
				if action == 2 {
					bodies := agenttest.Bodies(agenttest.EventsOf(open[i].Batch()))
					open[i].Commit(nil)
					unsettled = slices.DeleteFunc(unsettled, func(body string) bool { return slices.Contains(bodies, body) })
				}
				open[i].Rollback()
				open = slices.Delete(open, i, i+1)
			}
			oldest := from.Next()
			if len(unsettled) > 0 {
				oldest, _ = strconv.ParseInt(unsettled[0], 10, 64)
			}
			before := safe
			safe = from.Safe()
			if safe < before || safe > oldest || safe < oldest && (!gaps || len(unsettled) == 0) {
				t.Fatalf("seed %d: the safe offset went from %d to %d, and the oldest open one is %d", seed, before, safe, oldest)
			}
		}
	}
}

func TestTakesOfARevokedAssignmentAreIgnored(t *testing.T) {
	buf := new(buffer)
	revoked := buf.Origin("a")
	kept := buf.Origin("b")
	_ = kept.Send(noWait(), agenttest.Batch(agenttest.Lines("b0")...), 1)
	_ = revoked.Send(noWait(), agenttest.Batch(agenttest.Lines("a0", "a1", "a2")...), 3)
	mixed, _ := buf.take(noWait(), upTo(2))
	late, _ := buf.take(noWait(), upTo(1))
	revoked.Forget()
	again := buf.Origin("a")
	_ = again.Send(noWait(), agenttest.Batch(agenttest.Lines("a0", "a1")...), 2)
	mixed.Rollback()
	late.Commit(nil)

	rest, _ := buf.take(noWait(), upTo(10))
	if got := agenttest.Bodies(agenttest.EventsOf(rest.Batch())); !slices.Equal(got, []string{"b0", "a0", "a1"}) || again.Safe() != 0 {
		t.Errorf("took %q, and the new assignment is safe up to %d", got, again.Safe())
	}
	if buf.size != (pipeline.Size{}) {
		t.Errorf("an empty buffer measures %+v", buf.size)
	}
}

func TestReadAheadIsBounded(t *testing.T) {
	for body, want := range map[string]int{"x": readAhead.Events, strings.Repeat("x", 1<<20): int(readAhead.Bytes >> 20)} {
		buf := new(buffer)
		from := buf.Origin("p")
		send := func() bool {
			return from.Send(noWait(), agenttest.Batch(agenttest.Lines(body)...), from.Next()+1) == nil
		}
		for sent := 0; sent <= want && send(); {
			sent++
		}
		if got := from.Next(); got != int64(want) {
			t.Errorf("it read %d events of %d bytes ahead, want %d", got, len(body), want)
		}
		if _, err := buf.take(noWait(), upTo(1)); err != nil || !send() {
			t.Errorf("a take made no room (%v)", err)
		}
	}
}
