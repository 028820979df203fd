package builtintest

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

// StateDocs is like [Docs], for the interceptors that keep state.
const StateDocs = "../../../docs/state.md"

// Noon is where the times of [At] count from.
var Noon = time.Date(2020, time.January, 1, 12, 0, 0, 0, time.UTC)

// At returns an event whose time is this long after [Noon].
func At(after time.Duration, body string) agenttest.Event {
	return agenttest.Event{Body: body, Headers: H{"timestamp": strconv.FormatInt(Noon.Add(after).UnixMilli(), 10)}}
}

// Keeper is an interceptor with its state, and all that has come of it.
type Keeper struct {
	Out []agenttest.Event
	IDs []pipeline.ID
	// Failed holds the reason of each failure.
	Failed []string
	// Metrics are those of the state.
	Metrics pipeline.Metrics

	t      testing.TB
	filter *admin.Standalone
}

// Keep opens an interceptor that keeps state, and stops the clock a day after [Noon].
func Keep(t testing.TB, d pipeline.Definition, keys string) *Keeper {
	t.Helper()
	t.Cleanup(clock.Freeze(Noon.Add(24 * time.Hour)))
	k := &Keeper{t: t}
	k.filter = admin.NewStandalone(Step(t, d, keys), &k.Metrics)
	return k
}

// Send sends one batch.
func (k *Keeper) Send(events ...agenttest.Event) {
	k.t.Helper()
	b := agenttest.Batch(events...)
	result, err := k.filter.Apply(k.t.Context(), b)
	k.record(b, result, err)
}

// Replay sends one batch as dead letters.
func (k *Keeper) Replay(events ...agenttest.Event) {
	k.t.Helper()
	b := agenttest.Batch(events...)
	result, err := k.filter.Apply(agenttest.WithReplay(k.t.Context()), b)
	k.record(b, result, err)
}

// Wait moves the clock on, and fires the timers that become due.
func (k *Keeper) Wait(d time.Duration) {
	k.t.Helper()
	clock.Freeze(clock.Now().Add(d))
	k.fireTimers(k.filter.Wait(k.t.Context(), d))
}

// CloseWindows fires every timer.
func (k *Keeper) CloseWindows() {
	k.t.Helper()
	k.fireTimers(k.filter.CloseWindows())
}

// Restart gives the stored state to a new interceptor.
func (k *Keeper) Restart(d pipeline.Definition, keys string) {
	k.t.Helper()
	if err := k.filter.Restart(Step(k.t, d, keys).Interceptor); err != nil {
		k.t.Fatal(err)
	}
}

// Bodies returns those of Out.
func (k *Keeper) Bodies() (bodies []string) {
	for _, e := range k.Out {
		bodies = append(bodies, e.Body)
	}
	return bodies
}

func (k *Keeper) fireTimers(due bool) {
	k.t.Helper()
	for due {
		b := pipeline.NewBatch()
		result, more, err := k.filter.FireTimers(k.t.Context(), b)
		k.record(b, result, err)
		due = more
	}
}

func (k *Keeper) record(b *pipeline.Batch, result admin.Result, err error) {
	k.t.Helper()
	defer b.Release()
	if err != nil {
		k.t.Fatal(err)
	}
	k.Out = append(k.Out, agenttest.EventsOf(b)...)
	for e := range b.All() {
		k.IDs = append(k.IDs, e.ID())
	}
	for _, failure := range result.Failures {
		k.Failed = append(k.Failed, failure.Reason)
	}
}
