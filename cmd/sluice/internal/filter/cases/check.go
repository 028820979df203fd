package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/clock"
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

	if filter.HasState() || !c.Now.IsZero() || slices.ContainsFunc(c.In, func(e Event) bool { return e.Advance > 0 }) {
		thaw := clock.Freeze(cmp.Or(c.Now, defaultNow))
		defer thaw()
	}
	got := outcome{ctx: ctx, filter: filter}
	if err := got.play(c.In); err != nil {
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
	if len(report) == 0 {
		return nil
	}
	return append(report, timeHints(got.filter.Metric, cmp.Or(c.Now, defaultNow), len(got.out) < len(c.Out))...)
}
