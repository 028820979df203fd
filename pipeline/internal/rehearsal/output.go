package rehearsal

import (
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// output is where events leave the config: a sink, or a channel that another agent drains.
type output struct {
	kind          pipeline.Kind
	name, channel string
	arrival       pipeline.Arrival
	sink          preview.Sink // nil if it writes the event as it is
}

func outputsOf(c *config.Config, source *config.Source) (outputs []output) {
	for _, channel := range source.Channels {
		before := len(outputs)
		for _, s := range c.Sinks {
			if s.Channel == channel {
				sink, _ := s.Probe.(preview.Sink)
				outputs = append(outputs, output{pipeline.KindSink, s.Name, channel, s.Traits().Arrival, sink})
			}
		}
		if len(outputs) == before {
			outputs = append(outputs, output{kind: pipeline.KindChannel, name: channel, channel: channel})
		}
	}
	return outputs
}

func (r *Run) write(o output, events *pipeline.Batch) {
	if o.arrival == pipeline.NoArrival {
		events = stage.WithoutArrival(events)
	}
	for e := range events.All() {
		record, err := o.preview(e)
		if err != nil {
			r.fail(o.kind, o.name, err.Error())
			continue
		}
		record.Body = slices.Clone(record.Body)
		r.Written[o.name] = append(r.Written[o.name], record)
		r.note(Step{Kind: o.kind, Name: o.name, Record: &record})
	}
}

func (o output) preview(e pipeline.Event) (preview.Record, error) {
	if o.sink == nil {
		return preview.OfEvent(e), nil
	}
	return o.sink.Preview(e)
}

// failAt is fail for the label of a dead letter's stage.
func (r *Run) failAt(label, reason string) {
	kind, name, _ := strings.Cut(label, " ")
	r.fail(pipeline.Kind(kind), name, reason)
}

func (r *Run) fail(kind pipeline.Kind, name, reason string) {
	r.Failed = append(r.Failed, Failure{By: name, Reason: reason})
	r.note(Step{Kind: kind, Name: name, Note: "dead letter: " + reason})
}

func (r *Run) noteFilter(filter *flow.Filter, effects []batches.Effect) {
	step := Step{Kind: filter.Kind, Name: filter.Name, Effects: effects}
	if len(effects) == 0 {
		step.Note = "passed over, since `when` does not hold"
	}
	r.note(step)
}

func (r *Run) note(step Step) {
	if r.explain {
		r.Steps = append(r.Steps, step)
	}
}
