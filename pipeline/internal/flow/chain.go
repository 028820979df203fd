package flow

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/internal/tap"
)

// process takes a job through the steps and routes it.
func (f *Flow) process(j *job) {
	defer close(j.ready)
	j.batch.SetChannels(j.source.Channels)
	j.stampOrder()
	f.fail(j, j.batch.Failures(), f.Stage)
	f.Tap.Show(j.batch)
	for i, step := range j.steps {
		step.turns.pass(j.number, func() {
			switch {
			case i < j.first || j.stuckAt != nil:
			case i == j.first && j.tick != noTick:
				f.tick(j, step)
			default:
				f.apply(j, step)
			}
		})
	}
	if j.stuckAt == nil {
		f.route(j)
	}
}

func (f *Flow) fail(j *job, failures []pipeline.Failure, at *stage.Stage) {
	for _, failure := range failures {
		j.letters.Add(failure, f.Name, at, j.source.Channels)
	}
}

// apply runs a step, trying until the shutdown deadline. If a reload retires a step that cannot work, its
// stand-ins get the batch.
func (f *Flow) apply(j *job, s *Step) {
	for rest := f.applyToStart(j, s); rest != nil; rest = f.applyToStart(j, s) {
		if !f.sendAhead(j, s, rest) {
			s.In.Add(int64(rest.Len()))
			s.Queued.Add(int64(rest.Len()))
			j.stuckAt = s
			return
		}
	}
}

// applyToStart runs a step on as much of a job as it will take at once, and returns the rest, if any.
func (f *Flow) applyToStart(j *job, s *Step) *pipeline.Batch {
	events := int64(j.batch.Len())
	if events == 0 {
		return nil
	}
	s.In.Add(events)
	s.Queued.Add(events)
	var result pipeline.Result
	err := stage.Persist(s.current, s.Env.Health, "filtering", func() (err error) {
		result, err = f.attempt(f.abort, j, s)
		return err
	})
	if err != nil && f.abort.Err() != nil {
		j.stuckAt = s
		return nil
	}
	s.Queued.Add(-events)
	if err == nil {
		if result.Rest != nil {
			s.In.Add(-int64(result.Rest.Len()))
		}
		f.account(j, s, result)
		return result.Rest
	}

	s.In.Add(-events)
	for _, standIn := range f.standIns(j.wiring, s) {
		if j.stuckAt == nil {
			f.apply(j, standIn)
		}
	}
	return nil
}

// attempt runs a step once.
func (f *Flow) attempt(ctx context.Context, j *job, s *Step) (result pipeline.Result, err error) {
	err = s.call(ctx, func() (err error) {
		step := s.step
		step.Divisible = j.divisible(s)
		step.Trace = s.Tap.Wanted()
		result, err = step.Apply(ctx, j.batch)
		s.Tap.Offer(tap.Sample{Effects: result.Effects, Source: f.Name})
		return err
	})
	return result, err
}

func (f *Flow) account(j *job, s *Step, result pipeline.Result) {
	s.Added.Add(int64(result.Added))
	s.Out.Add(int64(j.batch.Len()))
	s.Filtered.Add(int64(result.Filtered))
	s.DeadLettered.Add(int64(len(result.Failures)))
	f.add(j, result.Added)
	f.remove(j, result.Filtered, &f.Filtered)
	f.fail(j, result.Failures, s.Stage)
}

// keepTicking ends when the step is retired, or the flow has closed.
func (f *Flow) keepTicking(s *Step) {
	ticker := time.NewTicker(s.interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.current.Done():
			return
		case <-ticker.C:
		}
		if f.enqueue(s.current, &job{batch: pipeline.NewBatch(), entry: s, tick: timerTick}) != nil {
			return
		}
	}
}

// pushLastTick queues a step's last tick without waiting for room. The caller holds mu.
func (f *Flow) pushLastTick(s *Step) {
	if s.interval > 0 {
		_ = f.push(&job{batch: pipeline.NewBatch(), entry: s, tick: lastTick}) // fails only past the deadline
	}
}

func (f *Flow) tick(j *job, s *Step) {
	err := s.call(f.abort, func() error { return s.Interceptor.(pipeline.Ticker).Tick(f.abort, j.batch, j.tick == lastTick) })
	if s.Env.Health.Report("ticking", err); err != nil {
		j.batch.Release()
		j.batch = pipeline.NewBatch()
		return
	}
	added := j.batch.Len()
	f.account(j, s, pipeline.Result{Added: added, Failures: j.batch.Failures()})
}
