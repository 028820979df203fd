package builtintest

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Stored is an interceptor whose store, metrics and log a test can reach.
type Stored struct {
	*state.Store
	Metrics *pipeline.Metrics
	Log     strings.Builder

	t           testing.TB
	interceptor pipeline.Interceptor
}

// Store opens an interceptor that keeps state.
func Store(t testing.TB, d pipeline.Definition, keys string) *Stored {
	t.Helper()
	s := &Stored{Store: state.NewStore(d.Type, 0), t: t}
	env := pipeline.NewEnv(d.Type, slog.New(slog.NewTextHandler(&s.Log, nil)))
	s.Metrics = env.Metrics
	var err error
	s.interceptor, err = openIn(t, env, d, keys)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Send makes one call, and returns its error. Without events, the call fires the timers that are due.
func (s *Stored) Send(events ...agenttest.Event) ([]agenttest.Event, error) {
	b := agenttest.Batch(events...)
	defer b.Release()
	call := state.Call{Keeper: s.interceptor.(state.Keeper), Batch: b}
	_, err := s.Call(s.t.Context(), call, func(ctx context.Context) error {
		_, err := admin.Filter{Interceptor: s.interceptor, Always: true}.Apply(ctx, b)
		return err
	})
	return agenttest.EventsOf(b), err
}

// WarnsOfNoKey checks that one warning comes if the first thousand events lack the key, which body has, and none otherwise.
func WarnsOfNoKey(t testing.TB, d pipeline.Definition, keys, body string) {
	t.Helper()
	for first, want := range map[string]int{"{}": 1, body: 0} {
		s := Store(t, d, keys)
		events := agenttest.Lines(strings.Fields(first + strings.Repeat(" {}", 2500))...)
		if _, err := s.Send(events...); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(s.Log.String(), "check the fields in"); got != want {
			t.Errorf("after %s: %d warnings, want %d", first, got, want)
		}
	}
}
