package flow

import (
	"time"
)

// How long an origin holds the watermark back after it was found or has sent a batch, and after a full batch, which
// means that it has more.
const (
	readingFor = 5 * time.Second
	backlogFor = 5 * time.Minute
)

// reading tracks which origins may soon send events. Without it, the file that is read first would make the events of all
// the others late. The flow's lock guards it.
type reading struct {
	// now counts the time in which the source could have sent, which leaves out the time that it was held back.
	now   time.Duration
	left  uint64 // the jobs that had left the flow when now last moved
	until map[string]time.Duration
}

// expect notes that an origin may send within a time.
func (r *reading) expect(origin string, within time.Duration) { r.until[origin] = r.now + within }

func (r *reading) origins() (keys []string) {
	for key, until := range r.until {
		if until < r.now {
			delete(r.until, key)
		} else {
			keys = append(keys, key)
		}
	}
	return keys
}

// sharesState reports whether the flow has a keeper whose state serves all origins.
func (f *Flow) sharesState() bool { return f.wiring.Load().keepers && !f.carriesState }

// expectOrigin notes that the source has found an origin.
func (f *Flow) expectOrigin(key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, known := f.reading.until[key]; !known && f.sharesState() {
		f.reading.expect(key, readingFor)
	}
}

// attachState gives a job its state, if it will pass a keeper. The caller holds mu.
func (f *Flow) attachState(j *job) {
	if !j.keepers {
		return
	}
	if j.state == nil {
		j.state = &jobState{partition: f.partitions[j.tracker]}
	}
	if j.state.partition != nil {
		return
	}
	if j.tracker != nil {
		j.state.origin = j.tracker.Key()
		switch {
		case j.batch.Full(j.source.Limit()):
			f.reading.expect(j.state.origin, backlogFor)
		case j.batch.Len() > 0:
			f.reading.expect(j.state.origin, readingFor)
		}
	}
	j.state.reading = f.reading.origins()
}

func (f *Flow) originsBeingRead() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reading.origins()
}

// passTime returns how much of an interval that has just passed counts: none, if the flow has stood still meanwhile.
func (f *Flow) passTime(interval time.Duration) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.left != f.jobs && f.left == f.reading.left {
		return 0
	}
	f.reading.left = f.left
	f.reading.now += interval
	return interval
}
