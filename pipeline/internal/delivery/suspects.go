package delivery

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// A suspect is an event whose refusal may be its own fault or the server's. It is blamed only on the evidence that the
// sink delivers other events.
const (
	// blamedPerSuccess is how many suspects a delivery just before their refusal is evidence against.
	blamedPerSuccess = 10
	// blameAfter is how long those are tried all the same, in case the server was at fault for a moment.
	blameAfter = 2 * time.Second
)

// evidence returns how many writes have delivered something. Ask before a write, and give the answer to rejectSuspects.
func (p *postponed) evidence() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.deliveries
}

// rejectSuspects notes the outcomes of a write, and rejects the suspects that the evidence is against. patient says that
// they may be given their time.
func (p *postponed) rejectSuspects(b *pipeline.Batch, outcomes *pipeline.Outcomes, evidence int, patient bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delivered := b.Len() > len(outcomes.Rejected)+len(outcomes.Pending)+len(outcomes.Postponed)
	if delivered {
		p.deliveries++
		p.blameLeft = blamedPerSuccess
	}
	afterSuccess := len(outcomes.Postponed) <= p.blameLeft
	for i, why := range outcomes.Postponed {
		r, known := p.refusalOf(b.At(i).ID())
		if !known && !delivered {
			p.blameLeft = max(p.blameLeft-1, 0)
		}
		r.singledOut = r.singledOut || delivered || evidence > r.deliveries
		r.afterSuccess = r.afterSuccess || !known && afterSuccess
		age := time.Since(r.since)
		// At the end of a drain no more evidence can come, so any delivery of the run counts.
		lastOfDrain := p.draining && patient && p.deliveries > 0 && time.Since(p.newest) >= blameAfter
		atFault := r.singledOut || r.afterSuccess && age >= blameAfter || lastOfDrain
		if why.Suspect && atFault && (!patient || age >= why.Wait) {
			delete(outcomes.Postponed, i)
			outcomes.Reject(i, why.Cause.Error())
		} else {
			p.cause = why.Cause
		}
	}
	if len(p.events) == 0 {
		return
	}
	for e := range b.All() {
		if _, waits := outcomes.Postponed[e.Index()]; !waits && !outcomes.Pending[e.Index()] {
			delete(p.events, e.ID())
		}
	}
}
