package pool

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// Intercept runs every event of b through one worker.
//
// When the guest fails, the events that it finished are kept, and a new instance continues from there with one event,
// then two, then four. An event is blamed only if it fails alone on a fresh instance, so a memory leak fails no event. The
// same doubling finds the bad event if a guest cannot say how far it got, and keeps the work linear when many events
// fail.
//
// A replay of dead letters fails during a hold, but its events do not count toward the breaker.
func (p *Pool) Intercept(ctx context.Context, b *pipeline.Batch) error {
	if err := p.breaker.recheck(ctx); err != nil {
		return err
	}
	w, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer p.release(w)

	live := !pipeline.IsReplay(ctx)
	job := &Job{Batch: b}
	for stride := b.Len(); job.From < b.Len(); {
		if err := p.breaker.err(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := b.CheckGrowth(job.From); err != nil {
			return err
		}
		if err := p.prepare(ctx, w); err != nil {
			return err
		}
		job.To = min(job.From+stride, b.Len())
		alone := w.fresh && job.To-job.From == 1
		finished, err := p.process(ctx, w, job)
		job.From += finished
		if live && finished > 0 {
			p.breaker.worked()
		}
		if err == nil {
			stride = min(2*stride, b.Len())
			continue
		}

		p.reset(ctx, w, err)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		stride = 1
		if !alone || finished > 0 {
			continue
		}
		if live {
			if err := p.breaker.trapped(ctx, b, err); err != nil {
				return err
			}
		}
		p.config.Fail(b.At(job.From), sandbox.Reason(err))
		job.From++
	}
	p.breaker.passed(b)
	return nil
}

// process makes one call, and keeps its first event as a sample if that is live and works.
func (p *Pool) process(ctx context.Context, w *worker, job *Job) (finished int, err error) {
	var candidate *pipeline.Batch
	if !pipeline.IsReplay(ctx) {
		candidate = p.breaker.samples.candidate(job.Batch.At(job.From))
	}
	finished, err = w.guest.Process(ctx, job)
	p.breaker.samples.settle(candidate, finished > 0, w.fresh)
	w.fresh = false
	w.used = w.used || finished > 0
	return finished, err
}

// Release ends a hold. The batch that caused it then goes through however many of its events trap.
func (p *Pool) Release() { p.breaker.release() }
