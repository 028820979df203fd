package checkpoint

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

// Guarantee is what a path promises for each of its events when the agent is killed. docs/guarantees.md explains each.
type Guarantee string

// The guarantees, strongest first.
const (
	ExactlyOnce Guarantee = "exactly once"
	AtLeastOnce Guarantee = "at least once"
	BestEffort  Guarantee = "best effort"
)

const volatileNote = "a filter keeps state in its own memory, which is volatile: a crash, trap, reload or restart resets it, " +
	"and a crash or trap loses any events that it holds back; for state that survives, use dedupe, reduce, or the state API of an SDK or script"

// guarantee also says what limits it, if that is not plain.
func (r route) guarantee() (_ Guarantee, limit string) {
	durable := r.channel.Traits.Durable
	if r.source == nil && durable {
		return AtLeastOnce, ""
	}
	if r.source == nil { // it holds dead letters, whose source may have moved on
		return BestEffort, "a crash loses the events in memory; a file channel keeps them"
	}

	recovery := r.source.Traits().Recovery
	switch {
	case r.source.Optional[r.channel.Name]:
		return BestEffort, "the channel is optional: what it has no room for is counted as lost, and a crash may lose more"
	case r.source.Offered[r.channel.Name]:
		return BestEffort, "the channel is optional for some events: they are counted as lost when it has no room, and a crash may lose more"
	case recovery == pipeline.Unrecoverable && !durable:
		return BestEffort, "this source cannot read events again, so a crash loses those in memory; a file channel keeps them"
	case recovery == pipeline.Unrecoverable:
		return AtLeastOnce, "from the channel on: this source cannot read events again, so a crash loses those not yet stored"
	case recovery == pipeline.Resent && !durable && r.source.Ack == "committed":
		return BestEffort, `a crash loses the acknowledged events in memory; use a file channel, or remove ack = "committed"`
	case recovery == pipeline.Resent:
		return AtLeastOnce, "for events that were acknowledged: a sender must send the others again"
	case r.putsOnce() && r.commitsOnce():
		return ExactlyOnce, ""
	case len(r.plan.Source(r.source).Channels) > 1 && r.commitsOnce():
		return AtLeastOnce, "the source has several required channels, and a crash may come between its puts into them"
	}
	return AtLeastOnce, ""
}

// putsOnce reports whether a crash can never make the source put an event into the channel again. With a second
// required channel it can, when only the first has got the put. The state in a filter's own memory is in no checkpoint.
func (r route) putsOnce() bool {
	return slices.Equal(r.plan.Source(r.source).Channels, []string{r.channel.Name}) && !r.source.KeepsState(r.channel.Name)
}

// commitsOnce reports whether a crash can never make an event leave the channel for a destination again.
func (r route) commitsOnce() bool {
	sink := r.onlySink()
	return sink != nil && PlaceOf(sink, r.channel.Probe) == InChannel
}

// notes returns the limit of the guarantee, and what else a user should know of the path.
func (r route) notes(guarantee Guarantee, limit string) (notes []string) {
	add := func(when bool, text string) {
		if when && text != "" {
			notes = append(notes, text)
		}
	}
	add(true, limit)
	if r.source != nil {
		add(guarantee == AtLeastOnce, r.repeats())
		add(r.source.Ack == "delivered" && r.channel.Traits.Shared,
			`ack = "delivered" does not wait for this channel's sinks, which may be another agent's`)
		add(r.source.KeepsState(r.channel.Name), volatileNote)
		add(slices.ContainsFunc(r.source.StepsTo(r.channel.Name), isKeeper), r.stateNote())
	}
	add(r.competing, "several sinks drain this channel, and each event goes to only one of them")
	return notes
}

// stateNote says where the state is stored that the agent keeps for a filter.
func (r route) stateNote() string {
	switch {
	case carriesState(r.source):
		return "a filter's state is kept for each partition, and is committed with that partition's offset"
	case SavesPositions(r.source):
		return "a filter's state is committed together with the source's position"
	}
	return "a filter's state is committed once the events that changed it are safe"
}

// onlySink returns the sink that gets every event of the channel, or nil.
func (r route) onlySink() *config.Sink {
	if r.competing || len(r.group.Members) != 1 {
		return nil
	}
	return r.group.Members[0]
}

// repeats says what the sink makes of an event that comes again. It says nothing unless the event is sure to come to
// the same sink with the same id.
func (r route) repeats() string {
	sink := r.onlySink()
	// What a filter emits from its state has other ids after a crash.
	sameID := r.source.Traits().Recovery >= pipeline.Rewound && !r.source.KeepsState(r.channel.Name)
	if sink == nil || !sameID || !r.sameChannel() {
		return ""
	}
	traits := sink.Traits()
	if traits.Repeats == "" && traits.Idempotent {
		return "the sink discards repeats by event id"
	}
	return traits.Repeats
}

// sameChannel reports whether an event that is read again comes to the same channel. A selector whose config names no
// channels chooses them by turns, at random or by code.
func (r route) sameChannel() bool {
	if r.source.Selector == "" || len(r.source.Channels) == 1 {
		return true
	}
	selector := r.source.Steps[len(r.source.Steps)-1]
	return config.TraitsOf[pipeline.InterceptorTraits](selector.Probe).Routes != nil
}
