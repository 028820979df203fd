package engine

import (
	"context"
	"sync"
	"time"
)

// checkEvery is how often a running agent checks its files and its progress.
const checkEvery = time.Second

// maintain does the periodic work of a run, until ctx ends.
func (r *running) maintain(ctx context.Context) error {
	var both sync.WaitGroup
	both.Go(func() { r.checkPeriodically(ctx) })
	both.Go(func() { r.watchBacklogs(ctx) })
	both.Wait()
	return nil
}

func (r *running) checkPeriodically(ctx context.Context) {
	for sleep(ctx, checkEvery) {
		r.status() // which shows the watchdog what has moved
		r.verifyStorage()
		r.verifyControl()
	}
}

// verifyStorage writes again what another program has removed from under the agent, or else counts it as lost.
func (r *running) verifyStorage() {
	r.storage.Report("holding the data directory", r.lock.Renew())
	r.verifyManifest()
	active := r.topology()
	for _, c := range active.allChannels() {
		c.verify()
	}
	for _, s := range active.sources {
		s.VerifyPositions()
	}
	r.deadEnv.Health.Report("checking the dead letters' files", r.dead.Verify())
	if ledger := r.existingLedger(); ledger != nil {
		r.storage.Report("checking the ledger's files", ledger.Verify())
	}
}
