package engine

import (
	"context"
	"time"
)

const (
	watchEvery = time.Second
	// stableFor is how long files must stay the same before they count as written.
	stableFor = 200 * time.Millisecond
)

// watch reloads after each change to the config's files, until ctx ends.
func (r *running) watch(ctx context.Context) {
	for sleep(ctx, watchEvery) {
		for r.seen.Load().changed() {
			now := fileStates{}
			for path := range *r.seen.Load() {
				now.add(path)
			}
			if !sleep(ctx, stableFor) {
				return
			}
			if !now.changed() && r.seen.Load().changed() { // a signal may have come first
				_, _ = r.reload(ctx) // it logs
			}
		}
	}
}
