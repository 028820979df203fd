package flow

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// keepUnstored keeps a job's events that the shutdown deadline has caught in the flow. They become dead letters of the
// stage that they had reached, and the next start sends them on from there.
func (f *Flow) keepUnstored(j *job) {
	if j.stuckAt != nil {
		f.keepStuck(j, j.batch, j.stuckAt)
	}
	for i, p := range slices.Concat(j.required, j.optional) {
		switch {
		case p.stuckAt != nil:
			f.keepStuck(j, p.batch, p.stuckAt)
		case p.batch != nil && !p.passed:
			f.addStopped(&j.letters, p.batch, j.channels[i%len(j.channels)].Stage, nil)
		}
	}
	f.Queued.Add(-j.queued)
	_ = f.keepStopped(j.letters) // it counts and logs
}

// keepUnstoredState commits what a job has written to the state, if the job is kept and all before it were. The events that
// a keeper has taken are nowhere else.
func (f *Flow) keepUnstoredState(j *job) {
	if f.comesAgain(j) {
		f.state.incomplete.Store(true)
	}
	if f.state.incomplete.Load() {
		return
	}
	if err := f.storeState(f.shutdownExpired, []*job{j}); err != nil {
		f.Env.Log.Error("the last changes to the filters' state were lost", "why", err)
		return
	}
	f.state.commits.Settle(j.state.marks...)
}

// keepStuck makes letters of the events that a filter could not take.
func (f *Flow) keepStuck(j *job, b *pipeline.Batch, at *Filter) {
	var failures []pipeline.Failure
	for e := range b.All() {
		failures = append(failures, pipeline.Failure{Event: e, Reason: deadletter.StopReason})
	}
	f.fail(j, failures, at.Stage)
	at.Queued.Add(-int64(b.Len()))
	at.DeadLettered.Add(int64(b.Len()))
}

// keepLate keeps a batch that a source has sent after the shutdown deadline.
func (f *Flow) keepLate(b *pipeline.Batch) error {
	defer b.Release()
	f.In.Add(int64(b.Len()))
	late := job{batch: b, wiring: f.wiring.Load()}
	late.arrive()
	late.stampOrder()
	var letters deadletter.Letters
	for _, failure := range b.Failures() {
		letters.Add(failure, f.Name, f.Stage, nil)
	}
	f.addStopped(&letters, b, f.Stage, nil)
	return f.keepStopped(letters)
}

func (f *Flow) addStopped(letters *deadletter.Letters, b *pipeline.Batch, at *stage.Stage, channels []string) {
	for e := range b.All() {
		letters.Add(pipeline.Failure{Event: e, Reason: deadletter.StopReason}, f.Name, at, channels)
	}
}

// keepStopped stores the letters, or else counts them as lost.
func (f *Flow) keepStopped(letters deadletter.Letters) error {
	if letters.Len() == 0 {
		return nil
	}
	if err := f.dead.Keep(letters); err != nil {
		f.Lost.Add(int64(letters.Len()))
		f.Env.Log.Error("events were lost", "events", letters.Len(), "why", err)
		return err
	}
	f.DeadLettered.Add(int64(letters.Len()))
	f.Env.Log.Warn("events that had not reached a channel wait among the dead letters for the next start", "events", letters.Len())
	return nil
}
