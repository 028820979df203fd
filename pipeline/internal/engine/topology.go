package engine

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// topology is the components that run under one config. A reload replaces the lists; it does not edit them.
type topology struct {
	config      *config.Config
	checkpoints *checkpoint.Plan
	channels    []*channel
	backlogs    []backlog                 // oldest first
	drained     map[string]status.Account // of the backlogs that are gone, by the channel that succeeded them
	sources     []*source
	groups      []*group
	reporters   []*reporter
}

func (r *running) topology() topology {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}

func (t topology) channel(name string) *channel {
	return first(t.channels, func(c *channel) bool { return c.Name == name })
}

// allChannels returns the backlogs, and then the config's channels.
func (t topology) allChannels() (all []*channel) {
	for _, b := range t.backlogs {
		all = append(all, b.channel)
	}
	return append(all, t.channels...)
}

func (t topology) source(name string) *source {
	return first(t.sources, func(s *source) bool { return s.Name == name })
}

func (t topology) sink(name string) (*delivery.Member, *group) {
	for _, g := range t.groups {
		if m := first(g.Members, func(m *delivery.Member) bool { return m.Name == name }); m != nil {
			return m, g
		}
	}
	return nil, nil
}

// first returns the first match, or nil.
func first[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

// without returns a copy of all that lacks these.
func without[T comparable](all, these []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return slices.Contains(these, x) })
}

// overlap reports whether two lists have a name in common.
func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}
