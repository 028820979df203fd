package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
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
}

var noProgress = progress{latest: unknown, watermark: unknown}

func loadProgress(t *table.Table) progress {
	r, found := t.Get(table.Progress, nil)
	if !found || len(r.Value) != 16 {
		return noProgress
	}
	return progress{
		latest:    int64(binary.LittleEndian.Uint64(r.Value)),
		watermark: int64(binary.LittleEndian.Uint64(r.Value[8:])),
	}
}

func (p progress) storeIn(t *table.Table) {
	value := binary.LittleEndian.AppendUint64(nil, uint64(p.latest))
	value = binary.LittleEndian.AppendUint64(value, uint64(p.watermark))
	t.Put(table.Record{Kind: table.Progress, Value: value, Time: table.Never})
}

// usesClock reports whether the clock stands in for event time, as it does until an event has a time of its own.
func (p progress) usesClock(settings *Settings) bool {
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
	return r.progress.latest
}

var (
	errNoTime  = errors.New("the event has no value for event_time")
	errNotTime = errors.New("event_time is neither RFC 3339 nor a count since 1970; " +
		"parse it with a date interceptor, and remove the key event_time")
)

// ownTime returns the time that an event states, or unknown if it need not state one.
func (r *Run) ownTime(e pipeline.Event) (int64, error) {
	if r.settings.EventTime == byClock {
		return unknown, nil
	}
	if r.settings.eventTime == nil {
		return timeInHeader(e), nil
	}
	text, err := r.evaluator.Text(r.settings.eventTime, e)
	if err != nil {
		return 0, fmt.Errorf("event_time: %w", err)
	}
	if text == nil {
		return 0, errNoTime
	}
	if count, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(count) < math.MaxInt64 {
		return millisOf(count), nil
	}
	millis, err := format.ParseTimestamp(text)
	if err != nil {
		return 0, errNotTime
	}
	return millis, nil
}

// millisOf reads a count since 1970 in the unit that puts it between the years 2001 and 5138, or else as milliseconds.
func millisOf(count float64) int64 {
	switch {
	case count >= 1e18:
		return int64(count) / 1e6
	case count >= 1e15:
		return int64(count) / 1e3
	case count >= 1e9 && count < 1e11:
		return int64(math.Round(count*1e6)) / 1e3
	}
	return max(int64(count), unknown+1)
}

func timeInHeader(e pipeline.Event) int64 {
	header := e.Header("timestamp")
	if header == nil {
		return unknown
	}
	millis, err := format.ParseTimestamp(header)
	if err != nil {
		return unknown
	}
	return millis
}

// admit works out an event's time, and moves event time on to it. It reports false if the filter is not to see the event.
func (r *Run) admit(e pipeline.Event) (at int64, admitted bool) {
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
		return at, r.admitLate(e, "the event came %s too late; raise lateness, or replay it", r.progress.watermark-at)
	}
	r.originLatest = max(r.originLatest, at)
	r.progress.latest = max(r.progress.latest, at)
	r.advanceTo(r.originLatest)
	return at, true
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
	r.progress.watermark = max(r.progress.watermark, min(at, r.slowestOther)-r.settings.Lateness.Milliseconds())
}

// advanceWithoutEvent moves the watermark past the origins that have gone quiet.
func (r *Run) advanceWithoutEvent() {
	if r.store.latest != nil { // before the first event of a run, it is not known which origins are behind
		r.advanceTo(r.progress.latest)
	}
	if quiet := r.store.quiet; quiet >= r.settings.Idle && r.progress.latest != unknown {
		// This leaves the watermark alone, so that a pause makes no event late.
		r.idleUntil = r.progress.latest + (quiet - r.settings.Lateness).Milliseconds()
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
