package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Each component may log one message this often in a window. The next one says how many were left out.
const (
	throttleWindow = 10 * time.Second
	throttleBurst  = 20
	throttleKinds  = 256 // of messages that are told apart; the rest share one allowance
)

type unthrottled struct{}

// Unthrottled returns a context with which [Env.Log] leaves out no record, however often its message repeats.
func Unthrottled(ctx context.Context) context.Context {
	return context.WithValue(ctx, unthrottled{}, true)
}

// throttle keeps a fault that repeats from flooding the log.
type throttle struct {
	slog.Handler
	mu   sync.Mutex
	seen map[string]*allowance
}

type allowance struct {
	since         time.Time
	used, skipped int
}

func newThrottle(next slog.Handler) *throttle {
	if t, ok := next.(*throttle); ok {
		next = t.Handler
	}
	return &throttle{Handler: next, seen: map[string]*allowance{}}
}

func (t *throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return newThrottle(t.Handler.WithAttrs(attrs))
}

func (t *throttle) WithGroup(name string) slog.Handler { return newThrottle(t.Handler.WithGroup(name)) }

func (t *throttle) Handle(ctx context.Context, r slog.Record) error {
	if ctx.Value(unthrottled{}) != nil {
		return t.Handler.Handle(ctx, r)
	}
	skipped, ok := t.allow(r.Message, r.Time)
	if !ok {
		return nil
	}
	if skipped > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("similar_left_out", skipped))
	}
	return t.Handler.Handle(ctx, r)
}

func (t *throttle) allow(message string, now time.Time) (skipped int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen[message] == nil && len(t.seen) >= throttleKinds {
		message = ""
	}
	a := t.seen[message]
	if a == nil {
		a = new(allowance)
		t.seen[message] = a
	}
	if now.Sub(a.since) >= throttleWindow {
		a.since = now
		a.used = 0
	}
	a.used++
	if a.used > throttleBurst {
		a.skipped++
		return 0, false
	}
	skipped = a.skipped
	a.skipped = 0
	return skipped, true
}
