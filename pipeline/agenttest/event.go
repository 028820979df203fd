package agenttest

import (
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// Event is a copy of an event, in a form that is easy to write and to compare.
type Event struct {
	Body string
	// NoBody marks a missing body, as in a tombstone.
	NoBody bool
	// Headers is nil if there are none.
	Headers map[string]string
	// ID, if zero, is replaced by a unique one when the event is fed.
	ID pipeline.ID
}

// Lines returns an event for each body.
func Lines(bodies ...string) (events []Event) {
	for _, body := range bodies {
		events = append(events, Event{Body: body})
	}
	return events
}

// Bodies returns each event's body.
func Bodies(events []Event) (bodies []string) {
	for _, e := range events {
		bodies = append(bodies, e.Body)
	}
	return bodies
}

// Batch returns a batch of the events.
func Batch(events ...Event) *pipeline.Batch {
	b := pipeline.NewBatch()
	for _, from := range events {
		body := []byte(from.Body)
		if from.NoBody {
			body = nil
		}
		e := b.Add(body)
		for _, name := range slices.Sorted(maps.Keys(from.Headers)) {
			e.SetHeader(name, []byte(from.Headers[name]))
		}
		if from.ID != (pipeline.ID{}) {
			e.SetID(from.ID)
		}
	}
	return b
}

// EventOf copies an event.
func EventOf(from pipeline.Event) Event {
	e := Event{Body: string(from.Body()), NoBody: from.Body() == nil, ID: from.ID()}
	for name, value := range from.Headers() {
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		e.Headers[string(name)] = string(value)
	}
	return e
}

// EventsOf copies a batch's events.
func EventsOf(b *pipeline.Batch) (events []Event) {
	for e := range b.All() {
		events = append(events, EventOf(e))
	}
	return events
}
