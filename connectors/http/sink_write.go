package http

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/bisect"
	"github.com/sluice-stream/sluice/pipeline"
)

// Write sends in order, and stops at the first fault that is surely the server's. It halves a request that an event
// may have caused to fail, and leaves it to the agent to blame one that is refused alone.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	var events []pipeline.Event
	for e := range b.All() {
		if fault := s.fault(e); fault != "" {
			outcomes.Reject(e.Index(), fault)
		} else {
			events = append(events, e)
		}
	}

	search := bisect.Search[pipeline.Event]{
		Try:     func(part []pipeline.Event) error { return s.send(ctx, part, &outcomes) },
		Alone:   func(e pipeline.Event, refusal error) { s.suspect(e, refusal, &outcomes) },
		Untried: func(e pipeline.Event, refusal error) { outcomes.Postpone(e.Index(), refusal) },
	}
	size := max(len(events), 1)
	if s.Format == "blob" {
		size = 1
	}
	for part := range slices.Chunk(events, size) {
		search.Send(part)
	}
	search.Finish()
	return outcomes.Err()
}

// send makes one request, and returns its refusal if one of the events may be the cause.
func (s *sink) send(ctx context.Context, events []pipeline.Event, outcomes *pipeline.Outcomes) error {
	err := outcomes.Cause
	if err == nil {
		err = s.post(ctx, events)
		if refusal, ok := errors.AsType[*statusError](err); ok && s.mayBlameEvent(refusal.code) {
			return fmt.Errorf("%w: %s", refusal, pipeline.Private(refusal.text))
		}
	}
	if err != nil {
		for _, e := range events {
			outcomes.Retry(e.Index(), err)
		}
	}
	return nil
}

func (s *sink) mayBlameEvent(status int) bool {
	return slices.Contains(s.RejectStatuses, status) || s.doubtful.Outlasts(status, s.MaxWait)
}

func (s *sink) suspect(e pipeline.Event, refusal error, outcomes *pipeline.Outcomes) {
	wait := s.MaxWait
	if status, ok := errors.AsType[*statusError](refusal); ok && slices.Contains(s.RejectStatuses, status.code) {
		wait = 0
	}
	outcomes.Suspect(e.Index(), refusal, wait)
}
