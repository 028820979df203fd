package deadletter

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// Letter is a stored dead letter.
type Letter struct {
	// Number is its place in the store.
	Number                uint64
	Source, Stage, Reason string
	Time                  time.Time
	// Event is as it entered the stage. It is valid until the function that was given it returns.
	Event pipeline.Event
}

// Scan shows visit the letters that are stored now, oldest first, until it returns an error.
// It returns those that damage has made unreadable.
func (s *Store) Scan(visit func(Letter) error) (unreadable queue.Set, err error) {
	j := s.existing()
	if j == nil {
		return nil, nil
	}
	return j.Scan(func(e journal.Entry) error {
		take := func(header string) string {
			defer e.RemoveHeader(header)
			return string(e.Header(header))
		}
		l := Letter{
			Number: e.Number, Event: e.Event,
			Source: take(pipeline.DeadSource), Stage: take(pipeline.DeadStage), Reason: take(pipeline.DeadReason),
		}
		var err error
		if l.Time, err = time.Parse(time.RFC3339, take(pipeline.DeadTime)); err != nil {
			l.Time = e.Put
		}
		return visit(l)
	})
}

// Remove deletes letters by number, durably.
func (s *Store) Remove(numbers queue.Set) error {
	if len(numbers) == 0 {
		return nil
	}
	return s.existing().Remove(numbers)
}
