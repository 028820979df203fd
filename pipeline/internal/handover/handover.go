// Package handover tells a source, through its context, of the source whose socket it may take over.
package handover

import "context"

// Predecessor is a running source that a reload replaces.
type Predecessor struct {
	Stop  context.CancelCauseFunc
	Ended <-chan struct{}
}

type key struct{}

// With returns a context that carries p.
func With(ctx context.Context, p Predecessor) context.Context {
	return context.WithValue(ctx, key{}, p)
}

// From returns the predecessor that ctx carries, if any.
func From(ctx context.Context) (Predecessor, bool) {
	p, ok := ctx.Value(key{}).(Predecessor)
	return p, ok
}
