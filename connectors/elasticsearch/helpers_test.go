package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// configured returns a sink as the agent would fill it from a config with urls, index and add_timestamp = false,
// so that a document is its event's body.
func configured(t testing.TB, url, index string) *sink {
	s := &sink{RequestBytes: 5 << 20, MaxWait: time.Minute, RolloverLookback: 10}
	s.ChangesIndex = "sluice-changes"
	s.URLs = []pipeline.Secret{pipeline.Secret(url)}
	s.Format = "json"
	s.TextField = "message"
	must(t, s.Index.UnmarshalText([]byte(index)))
	return s
}

func open(t testing.TB, url, index string, options ...func(*sink)) *sink {
	t.Helper()
	s := configured(t, url, index)
	for _, option := range options {
		option(s)
	}
	env := pipeline.NewEnv("search", slog.New(slog.DiscardHandler))
	must(t, s.Check(env))
	must(t, s.Open(t.Context(), env))
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func keyed(s *sink) {
	s.IDHeader = "key"
	s.ActionHeader = "op"
}
func gzipped(s *sink) { s.Compression = "gzip" }

// tombstone stands for a missing body.
const tombstone = "\x00tombstone"

// event is a body, then header names and values in turn.
type event []string

func batchOf(events ...event) *pipeline.Batch {
	b := pipeline.NewBatch()
	for _, spec := range events {
		e := b.Add([]byte(spec[0]))
		if spec[0] == tombstone {
			e.SetBody(nil)
		}
		for i := 1; i < len(spec); i += 2 {
			e.SetHeader(spec[i], []byte(spec[i+1]))
		}
	}
	return b
}

// numbered returns events with the bodies {"n":0} and so on.
func numbered(n int, headers ...string) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = append(event{fmt.Sprintf(`{"n":%d}`, i)}, headers...)
	}
	return events
}

func attempt(t testing.TB, s *sink, b *pipeline.Batch) pipeline.Outcomes {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	err := s.Write(ctx, b)
	if outcomes, ok := errors.AsType[*pipeline.Outcomes](err); ok {
		return *outcomes
	}
	must(t, err)
	return pipeline.Outcomes{}
}

// pendingOf returns what the agent would write next.
func pendingOf(b *pipeline.Batch, o pipeline.Outcomes) *pipeline.Batch {
	return only(b, func(e pipeline.Event) bool {
		_, postponed := o.Postponed[e.Index()]
		return postponed || o.Pending[e.Index()]
	})
}

// convicted returns the outcomes as the agent would judge them once the sink has delivered other events.
func convicted(o pipeline.Outcomes) pipeline.Outcomes {
	for i, why := range o.Postponed {
		if why.Suspect {
			o.Reject(i, why.Cause.Error())
			delete(o.Postponed, i)
		}
	}
	return o
}

// fateOf names the outcome of event i.
func fateOf(o pipeline.Outcomes, i int) string {
	switch why, postponed := o.Postponed[i]; {
	case o.Pending[i]:
		return "retried"
	case o.Rejected[i] != "":
		return "rejected"
	case !postponed:
		return "delivered"
	case !why.Suspect:
		return "postponed"
	case why.Wait > 0:
		return "suspect after a wait"
	}
	return "suspect"
}

// wantFate checks that n events have this fate, for a cause that holds this text, and that the rest were delivered.
func wantFate(t testing.TB, o pipeline.Outcomes, n int, fate, cause string) {
	t.Helper()
	if len(o.Rejected)+len(o.Pending)+len(o.Postponed) != n {
		t.Fatalf("%v; want %d %s", &o, n, fate)
	}
	if fate == "retried" {
		wantPending(t, o, n, cause)
		return
	}
	if len(o.Postponed) != n {
		t.Fatalf("%v; want %d %s", &o, n, fate)
	}
	for i, why := range o.Postponed {
		if fateOf(o, i) != fate || !strings.Contains(why.Cause.Error(), cause) {
			t.Fatalf("event %d is %s for %v; want it %s for %q", i, fateOf(o, i), why.Cause, fate, cause)
		}
	}
}

// wantRejected checks that just these events were rejected, for reasons that hold these texts, and the rest delivered.
func wantRejected(t testing.TB, o pipeline.Outcomes, want map[int]string) {
	t.Helper()
	if len(o.Postponed) > 0 {
		t.Fatalf("postponed %v, want none", o.Postponed)
	}
	if len(o.Pending) > 0 || !slices.Equal(slices.Sorted(maps.Keys(o.Rejected)), slices.Sorted(maps.Keys(want))) {
		t.Fatalf("%d pending (%v) and rejected %#v; want none pending and rejected %#v", len(o.Pending), o.Cause, o.Rejected, want)
	}
	for i, text := range want {
		if !strings.Contains(o.Rejected[i], text) {
			t.Errorf("event %d was rejected with %q, want %q in it", i, o.Rejected[i], text)
		}
	}
}

func wantDelivered(t testing.TB, o pipeline.Outcomes) {
	t.Helper()
	wantRejected(t, o, nil)
}

func wantPending(t testing.TB, o pipeline.Outcomes, n int, cause string) {
	t.Helper()
	if len(o.Rejected)+len(o.Postponed) > 0 || len(o.Pending) != n || !strings.Contains(fmt.Sprint(o.Cause), cause) {
		t.Fatalf("%d pending (%v) and rejected %v; want %d pending for %q and none rejected", len(o.Pending), o.Cause, o.Rejected, n, cause)
	}
}

// only returns a batch of the events that keep accepts.
func only(b *pipeline.Batch, keep func(pipeline.Event) bool) *pipeline.Batch {
	kept := pipeline.NewBatch()
	for e := range b.All() {
		if keep(e) {
			kept.AddCopy(e)
		}
	}
	return kept
}
