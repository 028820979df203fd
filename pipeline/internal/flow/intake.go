package flow

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// admissionWait is how long a request may wait for room before its sender is told to try later.
const admissionWait = 2 * time.Second

// intake is the flow as its source sees it.
type intake struct {
	sealed.Interface
	flow *Flow
	Signals
}

func (in intake) BatchSize() pipeline.Size { return in.flow.Limit() }

func (in intake) Send(b *pipeline.Batch) error {
	if in.flow.enqueue(in.flow.shutdownExpired, &job{batch: b}) != nil {
		return in.flow.keepLate(b)
	}
	return nil
}

func (in intake) Lose(events int, why string) {
	in.flow.In.Add(int64(events))
	in.flow.Lost.Add(int64(events))
	in.flow.Env.Log.Error("events were lost", "events", events, "why", why)
}

func (in intake) Submit(ctx context.Context, b *pipeline.Batch) error {
	f := in.flow
	j := &job{batch: b, committed: make(chan error, 1)}
	if f.Source().Ack != "committed" {
		j.safe = make(chan struct{})
	}
	if err := f.admit(ctx, j); err != nil {
		f.Count("refused_batches", 1)
		f.Count("refused_events", b.Len())
		b.Release()
		return err
	}
	return f.await(ctx, j)
}

// admit queues a request if the required channels have room for it now, before any filter has seen it.
func (f *Flow) admit(ctx context.Context, j *job) error {
	w := f.wiring.Load()
	size := j.batch.Size()
	if !size.Within(w.capacity) {
		return pipeline.ErrTooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, admissionWait)
	defer cancel()
	for _, channel := range w.channels {
		if !w.source.Optional[channel.Name] {
			if channel.Failing.Load() || w.repliesAfterSinks(channel) && channel.SinksFailing() {
				return pipeline.ErrFull
			}
			room, err := channel.Reserve(ctx, size)
			if err != nil {
				return pipeline.ErrFull
			}
			room.Rollback()
		}
	}
	if f.enqueue(ctx, j) != nil {
		return pipeline.ErrFull
	}
	return nil
}

// repliesAfterSinks reports whether a sender gets its reply only once the channel's sinks have the events.
func (w *wiring) repliesAfterSinks(channel *stage.Channel) bool {
	return w.source.Ack == "delivered" || w.source.Ack == "safe" && !channel.Traits().KeptOnClose && !channel.Traits().Durable
}

// await waits until a queued job is committed, and safe if it asks for that.
func (f *Flow) await(ctx context.Context, j *job) error {
	select {
	case err := <-j.committed:
		if err != nil || j.safe == nil {
			return err
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-j.safe:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-f.channelsClosed.Done():
	}
	if stage.Await(f.channelsClosed, j.safe) != nil { // a memory channel makes its events safe as it closes
		return errStopped
	}
	return nil
}

func (in intake) Settle() {
	defer context.AfterFunc(in.Stop, in.SentAll)()
	f := in.flow
	if f.carriesState && f.Env.Drain && in.Stop.Err() == nil {
		f.endDrain(in.Stop)
	}
	f.pausePartitions()
	f.Settle(in.WaitExpired)
	if f.savesBeforeSafe() {
		f.Env.Health.Report("saving positions", f.positions.Save())
	}
}

// Settle waits until every event that was sent is safe, or ctx ends.
func (f *Flow) Settle(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.room.Until(ctx, &f.mu, func() bool { return f.unsafe == 0 })
}

func (in intake) Origin(key string) pipeline.Origin {
	return origin{Tracker: in.flow.positions.Get(key), flow: in.flow}
}

func (in intake) Origins() (all []pipeline.Origin) {
	for _, t := range in.flow.positions.All() {
		all = append(all, origin{Tracker: t, flow: in.flow})
	}
	return all
}

type origin struct {
	sealed.Interface
	*position.Tracker
	flow *Flow
}

func (o origin) Send(ctx context.Context, b *pipeline.Batch, next int64) error {
	return o.SendWithCursor(ctx, b, next, nil)
}

func (o origin) SendWithCursor(ctx context.Context, b *pipeline.Batch, next int64, cursor []byte) error {
	err := ctx.Err()
	if err == nil && o.Introduce() != nil {
		err = stage.Retry(ctx, o.flow.Env.Health, "saving positions", o.Introduce)
	}
	if err == nil {
		err = o.flow.enqueue(ctx, &job{batch: b, tracker: o.Tracker, next: next, cursor: slices.Clone(cursor)})
	}
	if err != nil {
		b.Release()
	}
	return err
}

// savesBeforeSafe reports whether the source must not see a position as safe until it is saved. An event that a keeper has
// taken is only in the state, which counts from that save, and the source may delete a file that is safe.
func (f *Flow) savesBeforeSafe() bool {
	w := f.wiring.Load()
	return w.keepers && f.bookmarked.Load() != w && f.state.inPositions
}

func (o origin) Safe() int64 {
	if o.flow.savesBeforeSafe() {
		return o.Saved()
	}
	return o.Tracker.Safe()
}

func (o origin) Wait(ctx context.Context) error {
	if err := o.Tracker.Wait(ctx); err != nil || !o.flow.savesBeforeSafe() {
		return err
	}
	return stage.Retry(ctx, o.flow.Env.Health, "saving positions", o.flow.positions.Save)
}
