package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

var replayBatch = pipeline.Size{Events: 1000, Bytes: 1 << 20}

// sinkCheckEvery is how long a replay waits for a batch before it asks whether the sinks are failing.
const sinkCheckEvery = 5 * time.Second

// maxGathered bounds the letters that a replay holds for all its targets together.
const maxGathered = 16 << 20

// gather adds a letter to its target's batch, and sends that when it is full.
func (p *replayer) gather(ctx context.Context, l deadletter.Letter) error {
	target := p.targetOf(l)
	switch {
	case l.Cut && !p.request.Cut:
		p.count(func(r *Replayed) { r.Cut++ })
		return nil
	case target == nil:
		p.count(func(r *Replayed) { r.Stranded++ })
		return nil
	}
	if claimed, busy := p.dead.Claim(l.Ref); !claimed {
		if busy {
			p.count(func(r *Replayed) { r.Busy++ })
		}
		return nil
	}
	if target.batch == nil {
		target.batch = pipeline.NewBatch()
	}
	e := target.batch.AddCopy(l.Event)
	if l.Cut {
		e.SetHeader(flat.DeadCut, []byte("true"))
	}
	target.letters = append(target.letters, l.Ref)
	p.pending += e.Bytes()
	if p.pending > maxGathered {
		return p.sendGathered(ctx)
	}
	if target.batch.Full(target.limit) {
		return p.send(ctx, target)
	}
	return nil
}

func (p *replayer) sendGathered(ctx context.Context) error {
	for _, target := range p.targets {
		if target != nil && target.batch != nil {
			if err := p.send(ctx, target); err != nil {
				return err
			}
		}
	}
	return nil
}

// releaseGathered leaves the letters that were not sent in the store.
func (p *replayer) releaseGathered() {
	for _, target := range p.targets {
		if target != nil {
			p.dead.Release(target.letters)
		}
	}
}

// send sends a target's batch, and waits until its letters are gone from the store.
func (p *replayer) send(ctx context.Context, target *replayTarget) error {
	b := target.batch
	letters := target.letters
	target.batch = nil
	target.letters = nil
	p.pending -= b.Size().Bytes
	if p.repair != nil {
		var err error
		if b, letters, err = p.applyRepair(ctx, b, letters); err != nil {
			return fmt.Errorf("repair filter: %w", err)
		}
	}
	sent := b.Len()
	if sent == 0 {
		return p.dead.Remove(letters)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go p.giveUpOnFailingSinks(ctx, target, giveUp)
	retry, err := target.send(ctx, b)
	if retry.Safe == nil {
		p.dead.Release(letters)
		return err
	}

	// The events are on their way, so the deletion must outlive an interrupted command: letters that stayed would
	// be delivered twice.
	replaced := make(chan error, 1)
	p.replacingLetters.Go(func() { replaced <- p.replaceLetters(letters, retry) })
	select {
	case failure := <-replaced:
		if failure != nil {
			return errors.Join(err, failure)
		}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.count(func(r *Replayed) {
		r.Sent += sent
		r.FailedAgain += retry.Failed.Len() + retry.Kept
	})
	return err
}

// giveUpOnFailingSinks ends the wait for a batch when the sinks of one of its channels keep failing.
func (p *replayer) giveUpOnFailingSinks(ctx context.Context, target *replayTarget, giveUp context.CancelCauseFunc) {
	for sleep(ctx, sinkCheckEvery) {
		for _, c := range p.topology().allChannels() {
			if name := p.topology().nameOf(c); slices.Contains(target.channels, name) && c.SinksFailing() {
				giveUp(fmt.Errorf("the sinks of channel %q are failing; a letter that has reached it is deleted once it is delivered", name))
			}
		}
	}
}

// replaceLetters deletes letters once their events are safe, and stores those that failed again in their place.
func (r *running) replaceLetters(letters []deadletter.Ref, retry deadletter.Retry) error {
	err := stage.Await(r.channelsClosed, retry.Safe)
	if err == nil {
		err = r.dead.Keep(retry.Failed)
	}
	if err != nil {
		r.dead.Release(letters)
		return err
	}
	return r.dead.Remove(letters)
}
