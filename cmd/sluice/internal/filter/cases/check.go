package cases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Check runs the case on a new filter, and returns the lines that say how the outcome differs: none for a pass.
// They may hold the filter's text as it is. An error means that the case could not start.
func (c Case) Check(ctx context.Context, host harness.Host) ([]string, error) {
	filter, err := host.Open(ctx, c.Keys)
	if _, refused := errors.AsType[*admin.ConfigError](err); refused && c.Refused != "" {
		if strings.Contains(err.Error(), c.Refused) {
			return nil, nil
		}
		return []string{"refused:", "- " + quote(c.Refused), "+ " + err.Error()}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Place, err)
	}
	defer filter.Close()
	if c.Refused != "" {
		return []string{"refused:", "- " + quote(c.Refused), "+ the filter started"}, nil
	}

	got := outcome{filter: filter}
	if err := got.play(ctx, c.In); err != nil {
		return []string{err.Error()}, ctx.Err()
	}
	return c.compare(got), nil
}

func (c Case) compare(got outcome) []string {
	report := slices.Concat(
		diff("out", c.Out, got.out, Event.accepts, Event.String, Event.String),
		diff("failed", c.Failed, got.failed, func(part string, f failure) bool { return strings.Contains(f.reason, part) },
			quote, func(f failure) string { return f.where + ": " + f.reason }),
	)
	if c.Dropped != nil && *c.Dropped != got.dropped {
		report = append(report, "dropped:", fmt.Sprint("- ", *c.Dropped), fmt.Sprint("+ ", got.dropped))
	}
	counters := got.filter.Counters()
	for _, name := range sortedKeys(c.Counters) {
		if want := c.Counters[name]; want != counters[name] {
			report = append(report, "counter "+name+":", fmt.Sprint("- ", want), fmt.Sprint("+ ", counters[name]))
		}
	}
	return report
}

// outcome is what a filter has made of a case so far.
type outcome struct {
	filter  *harness.Filter
	out     []Event
	failed  []failure
	dropped int64
}

type failure struct{ where, reason string }

// play sends the events between two ticks as one batch, and ends with the last tick, as an agent does.
func (o *outcome) play(ctx context.Context, in []Event) error {
	for next := 0; next < len(in); {
		var err error
		if in[next].Tick {
			if o.filter.TickInterval() == 0 {
				return errors.New("the case has a tick, but the filter has not asked for ticks")
			}
			next++
			err = o.tick(ctx, false)
		} else {
			next, err = o.send(ctx, in, next)
		}
		if err != nil {
			return err
		}
	}
	return o.tick(ctx, true)
}

func (o *outcome) send(ctx context.Context, in []Event, first int) (next int, err error) {
	b := pipeline.NewBatch()
	defer b.Release()
	for next = first; next < len(in) && !in[next].Tick; next++ {
		in[next].AddTo(b)
	}
	result, err := o.filter.Apply(ctx, b)
	o.record(b, result, func(i int) string { return fmt.Sprint("event ", first+i+1) })
	return next, err
}

func (o *outcome) tick(ctx context.Context, last bool) error {
	b := pipeline.NewBatch()
	defer b.Release()
	result, err := o.filter.Tick(ctx, b, last)
	if err != nil {
		return fmt.Errorf("tick: %w", err)
	}
	o.record(b, result, func(int) string { return "tick" })
	return nil
}

func (o *outcome) record(b *pipeline.Batch, result admin.Result, where func(index int) string) {
	o.dropped += int64(result.Filtered)
	for _, f := range result.Failures {
		o.failed = append(o.failed, failure{where(f.Index), f.Reason})
	}
	for e := range b.All() {
		o.out = append(o.out, eventOf(admin.SnapshotOf(e)))
	}
}
