package shadow

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Candidate runs a filter as the agent would in the live one's place: once for each source, with that source's channels.
type Candidate struct {
	Host harness.Host
	Keys harness.Keys
	// Channels holds each source's channels.
	Channels map[string][]string

	filters map[string]*harness.Filter
}

// Try returns what the filter makes of the events that entered a sample: of all, or of the first if they are large.
func (c *Candidate) Try(ctx context.Context, s admin.Sample) ([]admin.Effect, error) {
	if c.filters[s.Source] == nil {
		filter, err := c.Host.Open(ctx, c.Keys)
		if err != nil {
			return nil, err
		}
		if c.filters == nil {
			c.filters = map[string]*harness.Filter{}
		}
		c.filters[s.Source] = filter
	}

	// The first step gives the events their routes, which only a step can do.
	b := pipeline.NewBatch()
	defer b.Release()
	admin.SetChannels(b, c.Channels[s.Source])
	for _, e := range s.Effects {
		AddTo(b, e.In)
	}
	if _, err := (admin.Filter{Interceptor: earlierRoutes(s.Effects)}).Apply(ctx, b); err != nil {
		return nil, err
	}
	if b.Len() < len(s.Effects) {
		return nil, errors.New("the source's channels have changed; start again")
	}
	return c.filters[s.Source].Trace(ctx, b)
}

// Close frees the filter.
func (c *Candidate) Close() (err error) {
	for _, filter := range c.filters {
		err = errors.Join(err, filter.Close())
	}
	return err
}

// AddTo appends an event to b, with its id and headers.
func AddTo(b *pipeline.Batch, from admin.Snapshot) {
	e := b.Add(from.Body)
	e.SetID(from.ID)
	for _, header := range from.Headers {
		e.SetHeader(string(header[0]), header[1])
	}
}

type earlierRoutes []admin.Effect

func (effects earlierRoutes) Intercept(_ context.Context, b *pipeline.Batch) error {
	for i, e := range effects {
		for _, channel := range e.In.Routes {
			b.At(i).Route(channel)
		}
		for _, channel := range e.In.OptionalRoutes {
			b.At(i).RouteOptional(channel)
		}
	}
	return nil
}
