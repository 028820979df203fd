package pool

import (
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxSampleBytes bounds the copying for each call. A larger event is taken only while there is no sample.
const maxSampleBytes = 64 << 10

// samples are copies of events that the filter has finished without a trap, each in a batch of its own.
type samples struct {
	mu sync.Mutex
	// first was the first event of an instance, so it needs nothing that earlier events left in memory.
	first *pipeline.Batch
	// latest is recent, so it suits a filter that judges events by their age.
	latest *pipeline.Batch
}

func copyOf(e pipeline.Event) *pipeline.Batch {
	b := pipeline.NewBatch()
	b.AddCopy(e)
	return b
}

// candidate copies an event that is about to be run, or returns nil if that is not worth it.
func (s *samples) candidate(e pipeline.Event) *pipeline.Batch {
	if e.Bytes() > maxSampleBytes && s.exist() {
		return nil
	}
	return copyOf(e)
}

// settle takes over a candidate. It becomes a sample if the guest has finished it.
func (s *samples) settle(candidate *pipeline.Batch, finished, wasFirst bool) {
	if candidate == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	unwanted := candidate
	if finished && wasFirst {
		s.first, unwanted = candidate, s.first
	} else if finished {
		s.latest, unwanted = candidate, s.latest
	}
	if unwanted != nil {
		unwanted.Release()
	}
}

func (s *samples) exist() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.first != nil || s.latest != nil
}

// copies returns a copy of each sample, the first one first.
func (s *samples) copies() (copies []*pipeline.Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sample := range []*pipeline.Batch{s.first, s.latest} {
		if sample != nil {
			copies = append(copies, copyOf(sample.At(0)))
		}
	}
	return copies
}

// Inherit takes over the samples of the pool that p replaces, so that a broken new module is found at once.
func (p *Pool) Inherit(old *Pool) {
	for i, sample := range slices.Backward(old.breaker.samples.copies()) {
		p.breaker.samples.settle(sample, true, i == 0)
	}
}
