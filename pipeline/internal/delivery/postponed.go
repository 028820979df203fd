package delivery

import (
	"fmt"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Past these bounds on postponed events, no newer ones are taken.
var maxPostponed = pipeline.Size{Events: 200_000, Bytes: 32 << 20}

const (
	// maxPassedInMemory bounds what may pass an event that is postponed in a memory channel. A crash repeats all of
	// that. On disk the bound is the channel's capacity, since the segments in between cannot be deleted.
	maxPassedInMemory = 10 << 30
	// batchCost is what each batch adds to that, for the record of its position.
	batchCost = 1 << 10
	// forgetAfter is how long an event is remembered that has not come back, as when another group has taken it.
	forgetAfter = time.Minute
)

// postponed is what a group knows of the events that wait in its channel while newer ones go past. They are tried
// again in rounds: the channel puts them all back in their place, and they are taken like any others.
type postponed struct {
	draining bool

	mu     sync.Mutex
	events map[pipeline.ID]*refusal
	keys   map[string]bool // the order keys of those that were postponed in this round
	size   pipeline.Size   // of those
	newest time.Time       // when the latest of them was first refused
	cause  error           // of the latest

	began    time.Time
	lastSize pipeline.Size // of the round before
	backoff  pipeline.Backoff
	delay    time.Duration
	due      time.Time // of the next round; zero if none is needed

	deliveries int   // the writes that have delivered something
	blameLeft  int   // how many more suspects the latest of those is evidence against
	passed     int64 // the bytes that have been taken for the first time
	oldest     int64 // what passed was when the oldest of the events was refused
}

// refusal is the history of one event.
type refusal struct {
	since      time.Time
	lastSeen   time.Time
	deliveries int
	passed     int64
	// singledOut says that the sink was taking other events when it refused this one.
	singledOut bool
	// afterSuccess says that the sink had been taking others just before.
	afterSuccess bool
}

func newPostponed(maxBackoff time.Duration, draining bool) *postponed {
	return &postponed{draining: draining, backoff: pipeline.Backoff{Max: maxBackoff}, events: map[pipeline.ID]*refusal{}, keys: map[string]bool{}}
}

func (p *postponed) refusalOf(id pipeline.ID) (r *refusal, known bool) {
	r, known = p.events[id]
	if !known {
		if len(p.events) == 0 {
			p.oldest = p.passed
			p.backoff.Reset()
			p.delay = p.backoff.Next()
		}
		r = &refusal{since: time.Now(), deliveries: p.deliveries, passed: p.passed}
		p.events[id] = r
		p.newest = r.since
	}
	r.lastSeen = time.Now()
	return r, known
}

// behind notes a take, and returns the indexes of its events that must wait behind postponed ones with the same key.
func (p *postponed) behind(b *pipeline.Batch, key func(pipeline.Event) string) (indexes []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.events) == 0 {
		return nil
	}
	p.passed += batchCost
	for e := range b.All() {
		if p.events[e.ID()] == nil {
			p.passed += e.Bytes()
		}
		if len(p.keys) > 0 && p.keys[key(e)] {
			indexes = append(indexes, e.Index())
		}
	}
	return indexes
}

// add notes that the events at these indexes of b now wait for the next round.
func (p *postponed) add(b *pipeline.Batch, indexes []int, key func(pipeline.Event) string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range indexes {
		e := b.At(i)
		r, _ := p.refusalOf(e.ID())
		p.size = p.size.Plus(pipeline.Size{Events: 1, Bytes: e.Bytes()})
		if k := key(e); k != "" {
			p.keys[k] = true
		}
		// The pause counts from the end of a round, so that rounds never take all of the sink's time.
		if p.due.IsZero() || r.since.Before(p.began) {
			p.due = time.Now().Add(p.delay)
		}
	}
}

// next returns when the next round is due, or zero, and whether newer events must wait until then.
func (p *postponed) next(maxPassed int64) (due time.Time, full bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size.Events == 0 {
		return p.due, false
	}
	return p.due, !p.size.Within(maxPostponed) || p.passed-p.oldest > maxPassed
}

// crowded reports whether the postponed events are about to hold back the others, or were in the last round.
func (p *postponed) crowded(capacity pipeline.Size) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := maxPostponed.Min(capacity)
	return max(p.size.Events, p.lastSize.Events) > limit.Events/2 || max(p.size.Bytes, p.lastSize.Bytes) > limit.Bytes/2
}

// beginRound is called as the channel resumes the events.
func (p *postponed) beginRound() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.oldest = p.passed
	for id, r := range p.events {
		if time.Since(r.lastSeen) > forgetAfter {
			delete(p.events, id)
		} else {
			p.oldest = min(p.oldest, r.passed)
		}
	}
	clear(p.keys)
	p.lastSize = p.size
	p.size = pipeline.Size{}
	p.began = time.Now()
	p.delay = p.backoff.Next()
	p.due = time.Time{}
	if len(p.events) > 0 {
		p.due = p.began.Add(p.delay)
	}
}

// problem says why events wait, or is nil.
func (p *postponed) problem() (events int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.events) == 0 {
		return 0, nil
	}
	if p.deliveries == 0 {
		return len(p.events), fmt.Errorf("%d events are postponed, and the sink has delivered none yet: %w", len(p.events), p.cause)
	}
	return len(p.events), fmt.Errorf("%d events are postponed: %w", len(p.events), p.cause)
}
