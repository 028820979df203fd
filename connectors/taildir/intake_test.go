package taildir

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// intake stands in for the agent across runs of a source. An event is safe as soon as it is sent.
type intake struct {
	pipeline.Intake
	size pipeline.Size

	mu      sync.Mutex
	origins map[string]*origin
	events  *pipeline.Batch
	losses  []string
	stuck   chan struct{} // if set, Send blocks until it is closed
	blocked bool
	history []moment // if not nil, each change of an origin adds one
}

// moment is the intake just after a change.
type moment struct {
	origins map[*origin]origin
	events  int
	sender  *origin // if the change was a send
}

func (in *intake) change(sender *origin, do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
	if in.history == nil {
		return
	}
	now := moment{origins: map[*origin]origin{}, events: in.events.Len(), sender: sender}
	for _, o := range in.origins {
		now.origins[o] = *o
	}
	in.history = append(in.history, now)
}

func (in *intake) BatchSize() pipeline.Size { return in.size }

func (in *intake) Settle() {}

func (in *intake) locked(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
}

func (in *intake) Lose(_ int, why string) { in.locked(func() { in.losses = append(in.losses, why) }) }

func (in *intake) Origin(key string) (o pipeline.Origin) {
	in.locked(func() {
		if in.origins[key] == nil {
			in.origins[key] = &origin{in: in, key: key}
		}
		o = in.origins[key]
	})
	return o
}

func (in *intake) Origins() (all []pipeline.Origin) {
	in.locked(func() {
		for _, key := range slices.Sorted(maps.Keys(in.origins)) {
			all = append(all, in.origins[key])
		}
	})
	return all
}

type origin struct {
	pipeline.Origin
	in     *intake
	key    string
	next   int64
	cursor []byte
	state  []byte
}

func (o *origin) Send(ctx context.Context, b *pipeline.Batch, next int64) error {
	return o.SendWithCursor(ctx, b, next, nil)
}

func (o *origin) SendWithCursor(ctx context.Context, b *pipeline.Batch, next int64, cursor []byte) error {
	defer b.Release()
	var stuck chan struct{}
	if o.key != checkpointKey {
		o.in.locked(func() {
			stuck = o.in.stuck
			o.in.blocked = o.in.stuck != nil
		})
	}
	if stuck != nil {
		select {
		case <-stuck:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	o.in.change(o, func() {
		if next < o.next || bytes.Compare(cursor, o.cursor) < 0 {
			panic("a position moved back")
		}
		o.next = next
		o.cursor = cursor
		if o.in.events != nil {
			o.in.events.Append(b, 0, b.Len())
		}
	})
	return nil
}

func (o *origin) Key() string                { return o.key }
func (o *origin) ID() pipeline.ID            { return pipeline.DeriveID(o.key) }
func (o *origin) Skip(next int64)            { o.in.change(nil, func() { o.next = next }) }
func (o *origin) Next() (next int64)         { o.in.locked(func() { next = o.next }); return next }
func (o *origin) Cursor() (cursor []byte)    { o.in.locked(func() { cursor = o.cursor }); return cursor }
func (o *origin) Safe() int64                { return o.Next() }
func (o *origin) Wait(context.Context) error { return nil }
func (o *origin) State() (state []byte)      { o.in.locked(func() { state = o.state }); return state }
func (o *origin) SetState(state []byte)      { o.in.change(nil, func() { o.state = state }) }
func (o *origin) Forget()                    { o.in.change(nil, func() { delete(o.in.origins, o.key) }) }
func (*origin) SetBehind(bool)               {}
