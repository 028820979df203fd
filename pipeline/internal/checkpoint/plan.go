// Package checkpoint owns exactly-once delivery.
//
// A checkpoint says how far each origin has been read, and is stored in the same step as what it covers. It passes
// through a path in two such steps:
//
//  1. A put stores events in a channel together with the source's positions after them.
//  2. A commit removes events from the channel together with the sink's bookmarks, which say what output holds them.
//
// The state that the agent keeps for a filter is one more position of its source: the number of the last change that counts.
//
// After a crash the source reads on from the last put, and the sink discards its output past the last commit. So each
// event takes effect once, if both steps happen in one channel and nothing on the way depends on the crash.
//
// A [Plan] decides from a config where each step happens. The engine obeys it, and `sluice check` prints it.
package checkpoint

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Plan says where the sources and sinks of one config store their checkpoints.
type Plan struct {
	config *config.Config
	// keepers holds the names of the channels that keep bookmarks.
	keepers map[string]bool
}

// NewPlan returns the plan of a config.
func NewPlan(c *config.Config) *Plan {
	p := &Plan{config: c, keepers: map[string]bool{}}
	for _, channel := range c.Channels {
		p.keepers[channel.Name] = keepsBookmarks(channel.Probe)
	}
	return p
}

// Source is a source's part of a plan.
type Source struct {
	// Channels names the channels whose puts carry the source's positions. That is all of its required channels, or
	// none: a restart reads on from the channel that is furthest behind, so it must be able to ask each of them.
	// The positions file is then only a copy, which may lag.
	Channels []string
}

// Source returns the plan for one of the config's sources.
func (p *Plan) Source(source *config.Source) Source {
	if !SavesPositions(source) {
		return Source{}
	}
	var required []string
	for _, name := range source.Channels {
		switch {
		case source.Optional[name]:
		case p.keepers[name]:
			required = append(required, name)
		default:
			return Source{}
		}
	}
	return Source{Channels: required}
}

// SavesPositions reports whether the agent stores a source's positions. Otherwise the outside system does, or it has
// none.
func SavesPositions(source *config.Source) bool {
	return source.Traits().Recovery == pipeline.Bookmarked
}

// HasOwnDir reports whether the agent stores a source's positions, or the state of its filters.
func HasOwnDir(source *config.Source) bool {
	return SavesPositions(source) || Keepers(source) != nil && !carriesState(source)
}

// Keepers returns the names of the source's filters whose state the agent keeps.
func Keepers(source *config.Source) (names []string) {
	for _, step := range slices.Concat(source.Steps, source.ChannelSteps) {
		if isKeeper(step) {
			names = append(names, step.Name)
		}
	}
	return names
}

func isKeeper(step *config.Step) bool { return state.IsKeeper(step.Probe) }

func carriesState(source *config.Source) bool {
	_, carries := source.Probe.(state.Carrier)
	return carries
}

// Place is where a sink's commits store their bookmarks.
type Place int

const (
	// Nowhere is for a sink that does not commit: what it has written is delivered.
	Nowhere Place = iota
	// InChannel is the same step that removes the events from the channel.
	InChannel
	// InDataDir is a step of its own, just before that. A crash between the two repeats the events.
	InDataDir
)

// PlaceOf returns where a sink commits while it drains a channel. That is the channel of its config, or an earlier one
// that still holds events.
func PlaceOf(sink *config.Sink, channel any) Place {
	switch {
	case !Commits(sink.Probe):
		return Nowhere
	case keepsBookmarks(channel):
		return InChannel
	}
	return InDataDir
}

// Commits reports whether a sink's value takes part in checkpoints.
func Commits(sink any) bool {
	_, commits := sink.(transaction.Committer)
	return commits
}

func keepsBookmarks(channel any) bool {
	_, keeps := channel.(transaction.Bookmarker)
	return keeps
}
