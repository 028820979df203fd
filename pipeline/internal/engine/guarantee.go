package engine

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// pathConfig is all that decides a path's guarantee.
type pathConfig struct {
	source  *config.Source // nil for a channel that no source fills
	channel *config.Channel
	group   *config.Group
	// competing says that other sinks or groups drain the channel too.
	competing bool
}

// judge sets the guarantee, which holds for every event on the path, and the notes.
func (p *Path) judge(c pathConfig) {
	note := func(when bool, text string) {
		if when && text != "" {
			p.Notes = append(p.Notes, text)
		}
	}
	guarantee, why := c.guarantee()
	p.Guarantee = guarantee
	note(true, why)
	if c.source != nil {
		note(guarantee == AtLeastOnce, c.repeats())
		note(c.source.Ack == "delivered" && c.channel.Traits.Shared,
			`ack = "delivered" does not wait for this channel's sinks, which may be another agent's`)
		note(keepsState(c.source), "a filter keeps state, which a crash or a trap resets: the events that it holds back are then lost")
	}
	note(c.competing, "several sinks drain this channel, and each event goes to only one of them")
}

// guarantee also says what limits it, if that is not plain.
func (c pathConfig) guarantee() (_ Guarantee, why string) {
	durable := c.channel.Traits.Durable
	if c.source == nil && durable {
		return AtLeastOnce, ""
	}
	if c.source == nil { // it holds dead letters, whose source may have moved on
		return BestEffort, "a crash loses the events in memory; a file channel keeps them"
	}

	switch recovery := c.source.Recovery(); {
	case c.source.Optional[c.channel.Name]:
		return BestEffort, "the channel is optional: what it has no room for is counted as lost, and a crash may lose more"
	case c.source.Offered[c.channel.Name]:
		return BestEffort, "the channel is optional for some events: they are counted as lost when it has no room, and a crash may lose more"
	case recovery == pipeline.Unrecoverable && !durable:
		return BestEffort, "this source cannot read events again, so a crash loses those in memory; a file channel keeps them"
	case recovery == pipeline.Unrecoverable:
		return AtLeastOnce, "from the channel on: this source cannot read events again, so a crash loses those not yet stored"
	case recovery == pipeline.Resent && !durable && c.source.Ack == "committed":
		return BestEffort, `a crash loses the acknowledged events in memory; use a file channel, or remove ack = "committed"`
	case recovery == pipeline.Resent:
		return AtLeastOnce, "for events that were acknowledged: a sender must send the others again"
	case c.carriesBookmarks() && !keepsState(c.source):
		return ExactlyOnce, ""
	}
	return AtLeastOnce, ""
}

// keepsState reports whether any of a source's filters does.
func keepsState(source *config.Source) bool {
	return slices.ContainsFunc(source.Steps, func(s *config.Step) bool { return flow.Stateful(s.Probe) })
}

// loneSink returns the sink that gets every event of the channel, or nil.
func (c pathConfig) loneSink() *config.Sink {
	if c.competing || len(c.group.Members) != 1 {
		return nil
	}
	return c.group.Members[0]
}

// loneChannel reports whether the source's other channels are all optional.
func (c pathConfig) loneChannel() bool {
	return !slices.ContainsFunc(c.source.Channels, func(name string) bool { return name != c.channel.Name && !c.source.Optional[name] })
}

// carriesBookmarks reports whether the source's position and the sink's file lengths are in one channel's commits.
func (c pathConfig) carriesBookmarks() bool {
	sink := c.loneSink()
	if sink == nil || !c.loneChannel() || c.source.Recovery() != pipeline.Bookmarked {
		return false
	}
	_, keeps := c.channel.Probe.(pipeline.Bookmarker)
	_, appends := sink.Probe.(pipeline.FileSink)
	return keeps && appends
}

// repeats says what the sink makes of an event that comes again. It says nothing unless the event is sure to come to
// the same sink with the same id.
func (c pathConfig) repeats() string {
	sink := c.loneSink()
	// What a filter emits from its state has other ids after a crash.
	sameID := c.source.Recovery() >= pipeline.Rewound && !keepsState(c.source)
	if sink == nil || !sameID || !c.sameRoute() {
		return ""
	}
	traits := sink.Traits()
	if traits.Repeats == "" && traits.Idempotent {
		return "the sink discards repeats by event id"
	}
	return traits.Repeats
}

// sameRoute reports whether an event that is read again comes to the same channel. A selector whose config names no
// channels chooses them by turns, by chance or by code.
func (c pathConfig) sameRoute() bool {
	if c.source.Selector == "" || len(c.source.Channels) == 1 {
		return true
	}
	_, named := c.source.Steps[len(c.source.Steps)-1].Probe.(pipeline.Router)
	return named
}
