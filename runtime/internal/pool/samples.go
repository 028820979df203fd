package pool

import (
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxSampleBytes bounds what is kept. A larger event is taken only while there is no sample.
	maxSampleBytes = 64 << 10
	// sampleInterval is the least time between two samples, so that most calls copy nothing.
	sampleInterval = time.Second
)

// samples are copies of events that the filter has finished without a trap, each in a batch of its own.
type samples struct {
	mu sync.Mutex
	// first was the first event of an instance, so it needs nothing that earlier events left in memory.
	first *pipeline.Batch
	// latest is recent, so it suits a filter that judges events by their age.
	latest  *pipeline.Batch
	takenAt time.Time
}

// copyOf does not use a pooled batch, which may hold on to megabytes.
func copyOf(e pipeline.Event) *pipeline.Batch {
	b := new(pipeline.Batch)
	b.AddCopy(e)
	return b
}

// candidate copies an event that is about to be run, or returns nil if that is not worth it.
func (s *samples) candidate(e pipeline.Event) *pipeline.Batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.takenAt) < sampleInterval || e.Bytes() > maxSampleBytes && !s.takenAt.IsZero() {
		return nil
	}
	return copyOf(e)
}

// settle makes a sample of a candidate, if the guest has finished it.
func (s *samples) settle(candidate *pipeline.Batch, finished, wasFirst bool) {
	if candidate == nil || !finished {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takenAt = time.Now()
	if wasFirst {
		s.first = candidate
	} else {
		s.latest = candidate
	}
}

func (s *samples) exist() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.first != nil || s.latest != nil
}

// copies returns a copy of each sample, for a trial to edit.
func (s *samples) copies() (copies []*pipeline.Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sample := range []*pipeline.Batch{s.first, s.latest} {
		if sample != nil {
			b := pipeline.NewBatch()
			b.AddCopy(sample.At(0))
			copies = append(copies, b)
		}
	}
	return copies
}

// Inherit takes over the samples of the pool that p replaces, so that a broken new module is found at once.
// p must not be in use yet.
func (p *Pool) Inherit(old *Pool) {
	from := &old.breaker.samples
	from.mu.Lock()
	defer from.mu.Unlock()
	p.breaker.samples.first = from.first
	p.breaker.samples.latest = from.latest
}
