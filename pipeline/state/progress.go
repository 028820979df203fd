package state

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state/internal/table"
)

// unknown is before every time, and leaves room to subtract a duration.
const unknown = math.MinInt64 / 2

// progress is how far event time has come. It is part of the state.
type progress struct {
	// latest is the latest time of any event.
	latest int64
	// watermark is the time before which no more events are expected. It never goes back.
	watermark int64
	jump      jump
}

// A jump is a run of events that are far ahead of all before them. It may be a gap in the stream, or a wrong time, which
// would make all that follows late. So it fires timers at once, but moves the watermark only once it has lasted.
type jump struct {
	events         int64
	earliest, last int64
}

// jumpEvents is how many events in a row show that a jump is real.
const jumpEvents = 10

var noProgress = progress{latest: unknown, watermark: unknown}

// fields lists what is stored, in order.
func (p *progress) fields() []*int64 {
	return []*int64{&p.latest, &p.watermark, &p.jump.events, &p.jump.earliest, &p.jump.last}
}

func loadProgress(t *table.Table) (p progress) {
	r, found := t.Get(table.Progress, nil)
	if !found || len(r.Value) != 8*len(p.fields()) {
		return noProgress
	}
	for i, field := range p.fields() {
		*field = int64(binary.LittleEndian.Uint64(r.Value[8*i:]))
	}
	return p
}

func (p *progress) storeIn(t *table.Table) {
	var value []byte
	for _, field := range p.fields() {
		value = binary.LittleEndian.AppendUint64(value, uint64(*field))
	}
	t.Put(table.Record{Kind: table.Progress, Value: value, Time: table.Never})
}

// newest is like latest, but believes a jump that is going on.
func (p *progress) newest() int64 {
	if p.jump == (jump{}) {
		return p.latest
	}
	return max(p.latest, p.jump.last)
}

// usesClock reports whether the clock stands in for event time, as it does until an event has a time of its own.
func (p *progress) usesClock(settings *Settings) bool {
	return settings.EventTime == byClock || settings.EventTime == "" && p.latest == unknown
}

// Watermark returns the time before which no more events are expected.
func (r *Run) Watermark() int64 {
	if r.progress.usesClock(r.settings) {
		return r.clock
	}
	return r.progress.watermark
}

// present returns the time of an event that has none of its own.
func (r *Run) present() int64 {
	if r.progress.usesClock(r.settings) || r.progress.latest == unknown {
		return r.clock
	}
	return r.progress.newest()
}

// admit works out an event's time, and moves event time on to it. It reports false if the filter is not to see the event.
func (r *Run) admit(e pipeline.Event) (at int64, admitted bool) {
	r.earlyUntil = unknown
	at, err := r.ownTime(e)
	switch {
	case err != nil:
		e.Fail(err.Error())
		return 0, false
	case at == unknown:
		return r.present(), true
	case at > r.clock+r.settings.MaxAhead.Milliseconds():
		// If this moved the watermark, every event with the right time would be late.
		return r.present(), r.admitLate(e, "the event's time is %s ahead of the clock; mend its time zone, or raise max_ahead", at-r.clock)
	case r.replay:
		return at, true
	case at < r.progress.watermark:
		r.progress.jump = jump{}
		return at, r.admitLate(e, "the event came %s too late; raise lateness, or replay it", r.progress.watermark-at)
	}
	r.originLatest = max(r.originLatest, r.trusted(at))
	r.progress.latest = max(r.progress.latest, r.originLatest)
	r.advanceTo(r.originLatest)
	return at, true
}

// trusted returns how far an event's time shows that its origin has come.
func (r *Run) trusted(at int64) int64 {
	j := &r.progress.jump
	reached := max(r.originLatest, r.progress.watermark+r.lateness)
	if r.progress.latest == unknown || at <= reached+r.settings.MaxAhead.Milliseconds() {
		*j = jump{}
		return at
	}
	r.earlyUntil = min(at, r.slowestOther) - r.lateness
	if j.events == 0 || at < j.earliest {
		j.earliest = at
	}
	j.last = at
	j.events++
	if j.events < jumpEvents {
		return unknown
	}
	j.events = 0
	return j.earliest
}

// admitLate does what the key late says. reason has a verb for a duration.
func (r *Run) admitLate(e pipeline.Event, reason string, millis int64) bool {
	r.late++
	switch r.latePolicy {
	case "dead_letter":
		millis = min(millis, math.MaxInt64/int64(time.Millisecond))
		e.Fail(fmt.Sprintf(reason, time.Duration(millis)*time.Millisecond))
	case "drop":
		e.Drop()
	}
	return r.latePolicy == "process"
}

// advanceTo moves the watermark up to the lateness before a time, but not past another origin that is behind.
func (r *Run) advanceTo(at int64) {
	r.progress.watermark = max(r.progress.watermark, min(at, r.slowestOther)-r.lateness)
}

// advanceWithoutEvent moves the watermark past the origins that have gone quiet.
func (r *Run) advanceWithoutEvent() {
	if r.store.latest != nil { // before the first event of a run, it is not known which origins are behind
		r.advanceTo(r.progress.latest)
		r.earlyUntil = min(r.progress.newest(), r.slowestOther) - r.lateness
	}
	if quiet := r.store.quiet; quiet >= r.settings.Idle && r.progress.latest != unknown {
		// This leaves the watermark alone, so that a pause makes no event late.
		r.earlyUntil = r.progress.newest() + quiet.Milliseconds() - r.lateness
	}
}

// slowest returns the earliest time that any of the origins but one has reached.
func (s *Store) slowest(origins []string, except string) int64 {
	slowest := int64(table.Never)
	for _, origin := range origins {
		if origin != except {
			slowest = min(slowest, s.latestFrom(origin))
		}
	}
	return slowest
}

func (s *Store) latestFrom(origin string) int64 {
	if at, known := s.latest[origin]; known {
		return at
	}
	return unknown
}

// noteLatest records how far an origin has come, and forgets those that are no longer behind.
func (s *Store) noteLatest(origin string, at int64, behind []string) {
	if len(s.latest) > 2*len(behind) || s.latest == nil {
		kept := map[string]int64{}
		for _, other := range behind {
			kept[other] = s.latestFrom(other)
		}
		s.latest = kept
	}
	s.latest[origin] = at
}
