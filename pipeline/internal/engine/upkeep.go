package engine

import (
	"context"
	"time"
)

// upkeepEvery is how often a running agent checks its files and its progress.
const upkeepEvery = time.Second

// keepUp checks until ctx ends.
func (r *running) keepUp(ctx context.Context) {
	for sleep(ctx, upkeepEvery) {
		r.status() // which shows the watchdog what has moved
		r.verifyStorage()
		r.verifyControl()
	}
}

// verifyStorage writes again what another program has removed from under the agent, or else counts it as lost.
func (r *running) verifyStorage() {
	r.storage.Report("holding the data directory", r.lock.Renew())
	r.verifyManifest()
	parts := r.now()
	for _, c := range parts.allChannels() {
		c.verify()
	}
	for _, s := range parts.sources {
		s.VerifyPositions()
	}
	r.deadEnv.Health.Report("checking the dead letters' files", r.dead.Verify())
	if ledger := r.existingLedger(); ledger != nil {
		r.storage.Report("checking the ledger's files", ledger.Verify())
	}
}
