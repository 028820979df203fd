package engine

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/handover"
)

// predecessor is the source that gives up its socket to a source that a reload starts. The zero value is none.
type predecessor struct {
	reader *task
	// flowTask is set if the predecessor is being removed, and its events must reach a common channel first.
	flowTask *task
}

// prepareHandovers pairs each listener that starts with one that ends on the same socket, a namesake if there is one.
// It returns the predecessors by their successors' names.
func (t *transition) prepareHandovers() map[string]predecessor {
	ending := slices.Clone(t.old.sources)
	var starting []*config.Source
	for _, c := range t.next.config.Sources {
		old := t.old.source(c.Name)
		if old != nil && old.canBecome(c) && old.Source().Fingerprint == c.Fingerprint {
			ending = without(ending, []*source{old})
		} else if c.Traits().Socket != "" {
			starting = append(starting, c)
		}
	}

	found := map[string]predecessor{}
	for _, namesakes := range []bool{true, false} {
		for _, c := range starting {
			old := first(ending, func(s *source) bool {
				return s.Source().Traits().Socket == c.Traits().Socket && (s.Name == c.Name) == namesakes
			})
			if old == nil || found[c.Name].reader != nil {
				continue
			}
			ending = without(ending, []*source{old})
			found[c.Name] = t.prepareHandover(old, c)
		}
	}
	return found
}

func (t *transition) prepareHandover(old *source, c *config.Source) predecessor {
	from := predecessor{reader: old.reader}
	t.actions = append(t.actions, func() { from.reader.hasSuccessor = true })
	stays := slices.ContainsFunc(t.next.config.Sources, func(next *config.Source) bool {
		return next.Name == old.Name && old.canBecome(next)
	})
	sharesChannel := overlap(c.Channels, old.Source().Channels)
	acknowledges := old.Source().Traits().Recovery == pipeline.Resent // then each event was stored before its sender went on
	if !stays && sharesChannel && !acknowledges {
		from.flowTask = old.flowTask
	}
	return from
}

// readBesidePredecessor runs a listener beside its predecessor, which goes on until the listener calls [pipeline.TakeOver] or
// ends. It returns once both have ended.
func (r *running) readBesidePredecessor(stop context.Context, s *source, predecessor *task) error {
	defer func() {
		predecessor.stop()
		<-predecessor.done
	}()
	s.Env.Health.Clear()
	stop = handover.With(stop, handover.Predecessor{Stop: predecessor.stopWith, Ended: predecessor.done})
	return r.runSource(stop, s, func() {}) // the predecessor may still send, so only the return counts
}
