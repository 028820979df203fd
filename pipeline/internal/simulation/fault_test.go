package simulation

import (
	"errors"
	"time"
)

// fault is a way for a fake to misbehave. The empty one is none.
type fault string

const (
	fails       fault = "fails"
	panics      fault = "panics"
	failsToOpen fault = "fails, and then fails to open"
	// stalls waits until its context ends. hangs ignores its context, and succeeds long after the timeout.
	stalls fault = "stalls"
	hangs  fault = "hangs"
	isSlow fault = "is slow"

	losesReplies  fault = "takes events but reports an error"
	takesHalf     fault = "takes half of each batch"
	refusesSome   fault = "refuses every third event"
	suspectsSome  fault = "suspects every third event"
	postponesSome fault = "postpones the first stream of each feed"
)

var (
	sourceFaults      = []fault{fails, panics, failsToOpen}
	interceptorFaults = []fault{fails, panics, isSlow, refusesSome, refusesSome}
	commitFaults      = []fault{fails, panics, stalls, hangs}
	writeFaults       = []fault{fails, panics, stalls, hangs, failsToOpen, losesReplies, refusesSome, suspectsSome, postponesSome}
)

const hangTime = 3 * sinkTimeout

var errInjected = errors.New("an injected fault")

// outage is a fault that a component has for a while.
type outage struct {
	fault fault
	until time.Time
}

func (w *world) inject(component string, f fault, duration time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outages[component] = outage{f, time.Now().Add(duration)}
}

func (w *world) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.outages)
}

func (w *world) faultOf(component string) fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if o := w.outages[component]; time.Now().Before(o.until) {
		return o.fault
	}
	return ""
}

// strike panics or returns an error, if the fault is one that all fakes share.
func (f fault) strike() error {
	switch f {
	case panics:
		panic(errInjected)
	case fails, failsToOpen:
		return errInjected
	default:
		return nil
	}
}
