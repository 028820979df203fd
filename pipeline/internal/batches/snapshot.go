package batches

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// Snapshot is a copy of an event that outlives its batch.
type Snapshot struct {
	ID pipeline.ID
	// Headers holds each name with its value.
	Headers [][2][]byte
	// Body is nil if it is missing.
	Body []byte
	// Routes and OptionalRoutes are the channels chosen so far.
	Routes, OptionalRoutes []string
}

// Effect is what a filter did to one event.
type Effect struct {
	In Snapshot
	// Out holds the event if it was kept, and then those emitted from it.
	Out []Snapshot
	// Before holds what the timers emitted that became due with this event.
	Before []Snapshot
	// Dropped says that the event itself was filtered out, and Failed that it was failed, for Reason.
	Dropped, Failed bool
	Reason          string
	// Held says that the event has no outcome yet, because a filter cannot work.
	Held bool
}

// SnapshotOf copies an event.
func SnapshotOf(e pipeline.Event) Snapshot {
	s := Snapshot{ID: e.ID(), Body: slices.Clone(e.Body())}
	for name, value := range e.Headers() {
		s.Headers = append(s.Headers, [2][]byte{slices.Clone(name), append([]byte{}, value...)})
	}
	required, optional := Routes(e)
	for i, channel := range flat.Event(e).Channels() {
		if required>>i&1 != 0 {
			s.Routes = append(s.Routes, channel)
		} else if optional>>i&1 != 0 {
			s.OptionalRoutes = append(s.OptionalRoutes, channel)
		}
	}
	return s
}
