package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// writeTime is how long a sink's write takes.
const writeTime = 10 * time.Millisecond

// plainSink is like Elasticsearch: what a write has delivered stays delivered.
type plainSink struct{ fake }

func (*plainSink) Traits() pipeline.SinkTraits {
	return pipeline.SinkTraits{Parallel: 3, OrderKey: streamOf}
}

func streamOf(e pipeline.Event) string {
	stream, _, _ := strings.Cut(string(e.Body()), "/")
	return stream
}

func (s *plainSink) Write(ctx context.Context, b *pipeline.Batch) error {
	defer s.begin(false)()
	fault := s.fault()
	if err := fault.delay(ctx); err != nil {
		return err
	}
	var outcomes pipeline.Outcomes
	s.record(func() {
		o := s.beginOutput(owner(s.env.Name))
		o.events = s.sift(b, fault, &outcomes)
		o.finish(len(o.events))
	})
	if fault == losesReplies {
		return errInjected
	}
	return outcomes.Err()
}

// delay takes the time of a sink's call, and returns an error if the call is to do nothing.
func (f fault) delay(ctx context.Context) error {
	switch f {
	case hangs:
		time.Sleep(hangTime)
		return nil
	case stalls:
		<-ctx.Done()
	default:
	}
	if err := sleep(ctx, writeTime); err != nil {
		return err
	}
	return f.strike()
}

// sift returns the events that a sink takes under a fault, and adds the others to outcomes. The caller holds mu.
func (w *world) sift(b *pipeline.Batch, fault fault, outcomes *pipeline.Outcomes) (taken []*event) {
	for e := range b.All() {
		record := w.recordOf(e)
		w.checkEdits(e, record)
		switch i := e.Index(); {
		case fault == takesHalf && i >= b.Len()/2:
			outcomes.Retry(i, errInjected)
		case fault == postponesSome && strings.HasSuffix(streamOf(e), "_stream0"):
			outcomes.Postpone(i, errInjected)
		case fault == refusesSome && record.number%3 == 0:
			record.deadLettered = true
			outcomes.Reject(i, "an injected fault")
		case fault == suspectsSome && record.number%3 == 0:
			record.deadLettered = true
			outcomes.Suspect(i, errInjected, time.Second)
		default:
			taken = append(taken, record)
		}
	}
	return taken
}

// checkEdits checks that an event shows the work of each interceptor once. The caller holds mu.
func (w *world) checkEdits(e pipeline.Event, record *event) {
	if why := e.Header(voidHeader); why != nil {
		w.violation("a sink got %s, which was %s", record.name, why)
	}
	passed := strings.Fields(string(e.Header(passedHeader)))
	slices.Sort(passed)
	if len(slices.Compact(passed)) < len(passed) {
		w.violation("%s passed an interceptor twice:%s", record.name, e.Header(passedHeader))
	}
}
