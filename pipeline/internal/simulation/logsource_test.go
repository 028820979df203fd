package simulation

import (
	"context"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

// logSource reads each log of its feed as an origin. A bookmarked one is like taildir: it goes on from where the agent
// says. A rewound one is like Kafka: it goes on from the last position that the agent called safe.
type logSource struct {
	source
	recovery pipeline.Recovery
}

func (s *logSource) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: s.recovery}
}

func (s *logSource) Run(ctx context.Context, in pipeline.Intake) error {
	defer s.begin(true)()
	var readers []*logReader
	s.record(func() {
		f := s.feed(s.Feed)
		for i := range f.logs {
			readers = append(readers, &logReader{source: s, log: &f.logs[i], stream: fmt.Sprint(s.Feed, "_stream", i)})
		}
	})
	for _, r := range readers {
		r.open(in)
	}

	err := s.poll(ctx, func() (busy bool, _ error) {
		for _, r := range readers {
			r.noteSafe()
			sent, err := r.send(ctx, in.BatchSize())
			if err != nil {
				return false, err
			}
			busy = busy || sent
		}
		return busy, nil
	})
	if err != nil && ctx.Err() == nil {
		return err
	}
	in.Settle()
	for _, r := range readers {
		r.noteSafe()
	}
	return nil
}

type logReader struct {
	source *logSource
	log    *log
	stream string
	origin pipeline.Origin
}

func (r *logReader) open(in pipeline.Intake) {
	r.origin = in.Origin(r.stream)
	var committed int64
	r.source.record(func() { committed = r.log.safe })
	if r.source.recovery == pipeline.Rewound && committed > r.origin.Next() {
		r.origin.Skip(committed)
	}
}

// send sends the log's next events, if it has any.
func (r *logReader) send(ctx context.Context, limit pipeline.Size) (sent bool, err error) {
	s := r.source
	from := r.origin.Next()
	var b *pipeline.Batch
	var events []*event
	s.record(func() { b, events = s.batch(r.stream, int(from), min(int(r.log.length-from), limit.Events)) })
	if len(events) == 0 {
		return false, nil
	}
	for e := range b.All() {
		e.SetID(r.origin.ID().At(from + int64(e.Index())))
	}
	err = r.origin.Send(ctx, b, from+int64(len(events)))
	s.record(func() {
		for _, e := range events {
			e.lastConfig = len(s.configs) - 1
		}
	})
	return true, err
}

// noteSafe takes the origin's safe position as a promise for every event before it.
func (r *logReader) noteSafe() {
	s := r.source
	position := r.origin.Safe()
	s.record(func() {
		for ; r.log.safe < position; r.log.safe++ {
			s.event(eventName(r.stream, int(r.log.safe))).promise = safe
		}
	})
}
