package tap

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// Hold shows the start of a batch that cannot go on, until release is called. Each watcher gets it once, also one that
// comes later. It takes none of a watcher's allowance, since there may be no other sample.
func (p *Point) Hold(b *pipeline.Batch, source string) (release func()) {
	held := &Sample{Effects: firstEvents(b, maxSampleEvents), Source: source}
	for i := range held.Effects {
		held.Effects[i].Held = true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = append(p.held, held)
	for _, w := range p.list() {
		w.send(*held)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.held = slices.DeleteFunc(p.held, func(other *Sample) bool { return other == held })
	}
}
