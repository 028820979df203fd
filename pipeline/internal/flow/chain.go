package flow

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// process takes a job through the steps and routes it.
func (f *Flow) process(j *job) {
	defer close(j.ready)
	j.batch.SetChannels(f.source.Channels)
	f.fail(j, j.batch.Failures(), f.Stage)
	for i, step := range f.Steps {
		step.turns.pass(j.number, func() {
			switch {
			case i < j.first || j.err != nil:
			case i == j.first && j.tick != noTick:
				f.tick(j, step)
			case j.batch.Len() > 0:
				j.err = f.apply(j, step)
			}
		})
	}
	if j.err == nil {
		f.route(j)
	}
}

func (f *Flow) fail(j *job, failures []pipeline.Failure, at *stage.Stage) {
	for _, failure := range failures {
		j.letters.Add(failure, f.Name, at)
	}
}

// apply runs a step, trying until the shutdown deadline.
func (f *Flow) apply(j *job, s *Step) error {
	events := int64(j.batch.Len())
	s.In.Add(events)
	s.Queued.Add(events)
	var result pipeline.Result
	err := stage.Persist(f.abort, s.Env.Health, "filtering", func() error {
		defer s.clock(time.Now())
		return s.Guard(func() (err error) {
			result, err = s.step.Apply(f.abort, j.batch)
			return err
		})
	})
	if err != nil {
		return err
	}
	s.Queued.Add(-events)
	f.account(j, s, result)
	return nil
}

func (s *Step) clock(start time.Time) {
	s.Env.Metrics.Counter("busy_nanoseconds").Add(int64(time.Since(start)))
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

func (f *Flow) keepTicking(ctx context.Context, step int) {
	if f.Steps[step].interval <= 0 {
		return
	}
	ticker := time.NewTicker(f.Steps[step].interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = f.enqueue(ctx, &job{batch: pipeline.NewBatch(), first: step, tick: timerTick}) // fails only when stopping
		}
	}
}

func (f *Flow) tick(j *job, s *Step) {
	defer s.clock(time.Now())
	err := s.Guard(func() error { return s.Interceptor.(pipeline.Ticker).Tick(f.abort, j.batch, j.tick == lastTick) })
	if s.Env.Health.Report("ticking", err); err != nil {
		j.batch.Release()
		j.batch = pipeline.NewBatch()
		return
	}
	added := j.batch.Len()
	f.account(j, s, pipeline.Result{Added: added, Failures: j.batch.Failures()})
}
