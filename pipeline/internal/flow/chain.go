package flow

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/internal/tap"
)

// process takes a job through the source's filters, routes it, and takes its copies through their channels' filters.
func (f *Flow) process(j *job) {
	defer close(j.ready)
	if j.turn != nil {
		f.grantTurn(j)
	}
	batches.SetChannels(j.batch, j.source.Channels)
	j.stampOrder()
	f.fail(j, j.batch.Failures(), f.Stage)
	f.Tap.Show(j.batch)
	for i, filter := range j.filters[:j.ownFilters] {
		filter.order.pass(j.number, func() {
			switch {
			case i < j.first || j.stuckAt != nil:
			case i == j.first && j.tick != noTick:
				f.tick(j, filter)
			default:
				f.apply(j, filter)
			}
		})
	}
	if j.stuckAt == nil {
		f.route(j)
	}
	f.filterCopies(j, true)
}

func (f *Flow) fail(j *job, failures []pipeline.Failure, at *stage.Stage) {
	if len(failures) == 0 {
		return
	}
	passed := j.passedBefore(at)
	for _, failure := range failures {
		j.letters.Add(failure, f.Name, at, j.source.Channels)
		j.letters.SetPassed(passed)
	}
}

// apply runs a filter, trying until the shutdown deadline. If a reload retires a filter that cannot work, its
// successors get the batch.
func (f *Flow) apply(j *job, s *Filter) {
	for rest := f.applyToStart(j, s); rest != nil; rest = f.applyToStart(j, s) {
		if !f.sendAhead(j, s, rest) {
			s.In.Add(int64(rest.Len()))
			s.Queued.Add(int64(rest.Len()))
			j.stuckAt = s
			return
		}
	}
}

// applyToStart runs a filter on as much of a job as it will take at once, and returns the rest, if any.
func (f *Flow) applyToStart(j *job, s *Filter) *pipeline.Batch {
	events := int64(j.batch.Len())
	if events == 0 && j.ticking != s {
		return nil
	}
	if isKeeper(s) {
		f.awaitOlderWirings(j, s)
	}
	s.In.Add(events)
	s.Queued.Add(events)
	var result batches.Result
	var held hold
	err := stage.Retry(s.current, s.Env.Health, "filtering", func() (err error) {
		result, err = f.attempt(f.shutdownExpired, j, s)
		if err != nil {
			held.begin(f, j, s)
		}
		return err
	})
	held.end()
	if err != nil && f.shutdownExpired.Err() != nil {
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
	for _, successor := range f.successors(j.wiring, s) {
		if j.stuckAt == nil {
			f.apply(j, successor)
		}
	}
	return nil
}

// applyOnce runs a filter once, and counts the events if that works.
func (f *Flow) applyOnce(ctx context.Context, j *job, s *Filter) error {
	events := int64(j.batch.Len())
	if events == 0 {
		return nil
	}
	result, err := f.attempt(ctx, j, s)
	if err != nil {
		return err
	}
	s.In.Add(events)
	f.account(j, s, result)
	return nil
}

// attempt runs a filter once.
func (f *Flow) attempt(ctx context.Context, j *job, s *Filter) (result batches.Result, err error) {
	if f.rehearsal != nil {
		return f.rehearsal.apply(ctx, s, j.batch)
	}
	if j.replay {
		ctx = batches.WithReplay(ctx)
	}
	err = s.call(ctx, func() (err error) {
		filter := s.filter
		filter.Divisible = j.divisible(s)
		filter.Trace = s.Tap.Wanted()
		if isKeeper(s) {
			result, err = f.applyKeeper(ctx, j, s, filter)
		} else {
			result, err = filter.Apply(ctx, j.batch)
		}
		s.Tap.Offer(tap.Sample{Effects: result.Effects, Source: f.Name})
		return err
	})
	f.noteStateLosses(s)
	return result, err
}

func (f *Flow) account(j *job, s *Filter, result batches.Result) {
	j.reordered = j.reordered || result.SetIDs
	s.Added.Add(int64(result.Added))
	s.Out.Add(int64(j.batch.Len()))
	s.Filtered.Add(int64(result.Filtered))
	s.DeadLettered.Add(int64(len(result.Failures)))
	f.add(j, result.Added)
	f.remove(j, result.Filtered, &f.Filtered)
	f.fail(j, result.Failures, s.Stage)
}

// keepTicking ends when the filter is retired, or the flow has closed.
func (f *Flow) keepTicking(s *Filter) {
	ticker := time.NewTicker(s.interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.current.Done():
			return
		case <-ticker.C:
		}
		if f.enqueue(s.current, &job{batch: pipeline.NewBatch(), ticking: s, tick: timerTick}) != nil {
			return
		}
	}
}

// pushLastTick queues a filter's last tick without waiting for room. The caller holds mu.
func (f *Flow) pushLastTick(s *Filter) {
	if s.interval > 0 {
		_ = f.push(&job{batch: pipeline.NewBatch(), ticking: s, tick: lastTick}) // fails only past the deadline
	}
}

func (f *Flow) tick(j *job, s *Filter) {
	if j.tick == stateTick {
		f.apply(j, s)
		return
	}
	err := s.call(f.shutdownExpired, func() error {
		return s.Interceptor.(pipeline.Ticker).Tick(f.shutdownExpired, j.batch, j.tick == lastTick)
	})
	s.Env.Health.Report("ticking", err)
	if err != nil && j.tick == lastTick {
		s.noteFailedLastTick()
	}
	f.noteStateLosses(s)
	if err != nil {
		j.batch.Release()
		j.batch = pipeline.NewBatch()
		return
	}
	added := j.batch.Len()
	f.account(j, s, batches.Result{Added: added, Failures: j.batch.Failures()})
}
