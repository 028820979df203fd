// Package tap copies a few of the events that pass a stage to whoever is watching. It never makes the stage wait:
// what a watcher has no allowance or no room for is not copied.
package tap

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
)

const (
	maxSampleEvents = 1000
	maxSampleBytes  = 1 << 20 // beyond the first event
	maxWaiting      = 16      // samples
)

// Sample is the start of one batch.
type Sample struct {
	Effects []batches.Effect
	Source  string
}

// Watcher gets samples from the points that it is attached to.
type Watcher struct {
	Samples chan Sample

	rate      float64
	mu        sync.Mutex
	allowance float64
	at        time.Time
}

// NewWatcher returns a watcher of up to rate events a second.
func NewWatcher(rate int) *Watcher {
	return &Watcher{Samples: make(chan Sample, maxWaiting), rate: float64(rate), allowance: float64(rate), at: time.Now()}
}

// allowed returns how many events it would take now, and uses up to spend of them.
func (w *Watcher) allowed(spend int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	w.allowance = min(w.allowance+now.Sub(w.at).Seconds()*w.rate, w.rate)
	w.at = now
	n := min(int(w.allowance), maxSampleEvents)
	// Waiting for a tenth of a second's worth makes the samples of a busy stage whole runs of events.
	if len(w.Samples) == maxWaiting || float64(n) < min(w.rate/10, maxSampleEvents) {
		return 0
	}
	w.allowance -= float64(min(n, spend))
	return n
}

// send passes on a sample that has events, if there is room for it.
func (w *Watcher) send(s Sample) {
	if len(s.Effects) > 0 {
		select {
		case w.Samples <- s:
		default:
		}
	}
}

// Point is where a stage meets its watchers. The zero value has none.
type Point struct {
	mu       sync.Mutex
	watchers atomic.Pointer[[]*Watcher] // replaced under mu, never edited
	held     []*Sample
}

func (p *Point) list() []*Watcher {
	if list := p.watchers.Load(); list != nil {
		return *list
	}
	return nil
}

// Attach adds a watcher until detach is called.
func (p *Point) Attach(w *Watcher) (detach func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchers.Store(new(append(slices.Clip(p.list()), w)))
	for _, held := range p.held {
		w.send(*held)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.watchers.Store(new(slices.DeleteFunc(slices.Clone(p.list()), func(other *Watcher) bool { return other == w })))
	}
}

// Wanted returns how many events are worth copying now.
func (p *Point) Wanted() (events int) {
	for _, w := range p.list() {
		events = max(events, w.allowed(0))
	}
	return events
}

// Offer gives each watcher as much of a sample as it is allowed.
func (p *Point) Offer(s Sample) {
	for _, w := range p.list() {
		part := s
		part.Effects = s.Effects[:min(len(s.Effects), w.allowed(len(s.Effects)))]
		w.send(part)
	}
}

// Show offers the events of a stage that does not change them.
func (p *Point) Show(b *pipeline.Batch) {
	p.Offer(Sample{Effects: firstEvents(b, p.Wanted())})
}

// firstEvents copies up to n events, or fewer if they are large.
func firstEvents(b *pipeline.Batch, n int) (effects []batches.Effect) {
	var copied int64
	for i := range min(n, b.Len()) {
		effects = append(effects, batches.Effect{In: batches.SnapshotOf(b.At(i))})
		copied += b.At(i).Bytes()
		if copied > maxSampleBytes {
			break
		}
	}
	return effects
}
