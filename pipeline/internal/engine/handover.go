package engine

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/handover"
)

// predecessor is what a reload ends on the socket of a source that it starts. The zero value is none.
type predecessor struct {
	reader *task
	// carrier is set if the predecessor is being removed, and its events must reach a common channel first.
	carrier *task
}

// planHandovers pairs each listener that starts with one that ends on the same socket, a namesake if there is one.
// It returns the predecessors by their successors' names.
func (p *plan) planHandovers() map[string]predecessor {
	ending := slices.Clone(p.old.sources)
	var starting []*config.Source
	for _, c := range p.next.config.Sources {
		old := p.old.source(c.Name)
		if old != nil && old.canBecome(c) && old.Source().Fingerprint == c.Fingerprint {
			ending = without(ending, []*source{old})
		} else if socketOf(c) != "" {
			starting = append(starting, c)
		}
	}

	found := map[string]predecessor{}
	for _, namesakes := range []bool{true, false} {
		for _, c := range starting {
			old := first(ending, func(s *source) bool {
				return socketOf(s.Source()) == socketOf(c) && (s.Name == c.Name) == namesakes
			})
			if old == nil || found[c.Name].reader != nil {
				continue
			}
			ending = without(ending, []*source{old})
			found[c.Name] = p.planHandover(old, c)
		}
	}
	return found
}

func (p *plan) planHandover(old *source, c *config.Source) predecessor {
	from := predecessor{reader: old.reader}
	p.actions = append(p.actions, func() { from.reader.hasSuccessor = true })
	stays := slices.ContainsFunc(p.next.config.Sources, func(next *config.Source) bool {
		return next.Name == old.Name && old.canBecome(next)
	})
	sharesChannel := len(without(c.Channels, old.Source().Channels)) < len(c.Channels)
	answers := old.Source().Recovery() == pipeline.Resent // then each event was stored before its sender went on
	if !stays && sharesChannel && !answers {
		from.carrier = old.carrier
	}
	return from
}

func socketOf(c *config.Source) string {
	if listener, ok := c.Probe.(pipeline.Listener); ok {
		return listener.Socket()
	}
	return ""
}

// succeed runs a listener beside its predecessor, which goes on until the listener calls [pipeline.TakeOver] or
// ends. It returns once both have ended.
func (r *running) succeed(stop context.Context, s *source, predecessor *task) error {
	defer func() {
		predecessor.stop()
		<-predecessor.done
	}()
	s.Env.Health.Clear()
	giveUp, cancel := lagging(r.release, stop, r.shutdownTimeout)
	defer cancel()
	stop = handover.With(stop, handover.Predecessor{Stop: predecessor.stopWith, Ended: predecessor.done})
	return s.RunSource(flow.Signals{Stop: stop, Quiet: func() {}, GiveUp: giveUp})
}
