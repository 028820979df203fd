package pipeline

import "context"

type replayKey struct{}

// WithReplay returns the context for a call of Intercept or Write whose batch holds replayed dead letters.
func WithReplay(ctx context.Context) context.Context {
	return context.WithValue(ctx, replayKey{}, true)
}

// IsReplay reports whether ctx comes from [WithReplay]. Replayed events have failed before, so an interceptor must
// not take their failures, however many, as a sign that it cannot work: that would hold back live events.
func IsReplay(ctx context.Context) bool { return ctx.Value(replayKey{}) != nil }
