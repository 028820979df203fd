package pipeline

import (
	"fmt"
	"time"
)

// Outcomes collects the events of one Write that were not delivered. The zero value is ready for use.
type Outcomes struct {
	// Rejected holds the reason for each event that is itself at fault, by index in the batch.
	Rejected map[int]string
	// Pending holds the indexes of the events to try again, and Cause the first reason why.
	Pending map[int]bool
	Cause   error
	// Postponed holds the events that wait while others go on.
	Postponed map[int]Postponement
}

// Postponement is why an event waits.
type Postponement struct {
	Cause error
	// Suspect says that it may be the event's own fault, and Wait how long it is tried before that is believed.
	Suspect bool
	Wait    time.Duration
}

// Reject says that event i can never be delivered.
func (o *Outcomes) Reject(i int, reason string) {
	if o.Rejected == nil {
		o.Rejected = map[int]string{}
	}
	o.Rejected[i] = reason
}

// Retry says that the destination did not take event i, and would take no other. Later events wait behind it.
func (o *Outcomes) Retry(i int, cause error) {
	if o.Pending == nil {
		o.Pending = map[int]bool{}
		o.Cause = cause
	}
	o.Pending[i] = true
}

// Postpone says that event i's own index, topic or directory cannot take it now. It is tried again for as long as
// that takes, while events for other places go on. Only a sink may call it.
func (o *Outcomes) Postpone(i int, cause error) { o.postpone(i, Postponement{Cause: cause}) }

// Suspect is like [Outcomes.Postpone], for a refusal that may be the event's fault or the server's. The agent decides
// by evidence: the event becomes a dead letter if it is still refused after wait, and the sink has delivered
// others meanwhile. So a server that takes nothing never dead-letters a stream.
func (o *Outcomes) Suspect(i int, cause error, wait time.Duration) {
	o.postpone(i, Postponement{Cause: cause, Suspect: true, Wait: wait})
}

func (o *Outcomes) postpone(i int, why Postponement) {
	if o.Postponed == nil {
		o.Postponed = map[int]Postponement{}
	}
	o.Postponed[i] = why
}

// Err returns what Write should: nil if every event was delivered, or else o.
func (o *Outcomes) Err() error {
	if len(o.Rejected)+len(o.Pending)+len(o.Postponed) == 0 {
		return nil
	}
	return o
}

func (o *Outcomes) Error() string {
	text := fmt.Sprintf("%d events rejected", len(o.Rejected))
	if len(o.Postponed) > 0 {
		text += fmt.Sprintf(", %d postponed", len(o.Postponed))
	}
	if o.Cause != nil {
		text += fmt.Sprintf(", %d not taken: %v", len(o.Pending), o.Cause)
	}
	return text
}
