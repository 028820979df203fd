package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// plan is the way from what runs to what a config says. A start is a plan from nothing. All that can fail happens
// in making it, which disturbs nothing; it is then applied or discarded whole.
type plan struct {
	old, next parts
	actions   []func()
	undo      []func() error
	changes   []string // the components that start or change
	// restartLater are the sinks that restart once they have drained a backlog.
	restartLater []*config.Component
}

func (r *running) plan(ctx context.Context, to *config.Config) (*plan, error) {
	p := &plan{old: r.now(), next: parts{config: to}}
	if err := p.build(ctx, r.planChannels, r.planBacklogs, r.planSources, r.planGroups, r.planReporters); err != nil {
		return nil, err
	}
	for _, sink := range p.restartLater {
		p.note(sink)
	}
	return p, nil
}

// build adds each part to the plan, and discards the plan if one fails.
func (p *plan) build(ctx context.Context, parts ...func(context.Context, *plan) error) error {
	for _, add := range parts {
		if err := add(ctx, p); err != nil {
			return errors.Join(err, p.discard())
		}
	}
	return nil
}

func (p *plan) discard() (err error) {
	for _, undo := range slices.Backward(p.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// note says that a component starts or changes, and adds the actions that do it.
func (p *plan) note(c *config.Component, actions ...func()) {
	p.actions = append(p.actions, actions...)
	if !slices.Contains(p.changes, c.Label()) {
		p.changes = append(p.changes, c.Label())
	}
}

// apply never waits for events: what goes away does so in the background. It returns what that is.
func (r *running) apply(p *plan) (removed []string) {
	r.loaded.Store(p.next.config)
	r.markIrreplaceable(p.next)
	var letters *stage.Channel
	if c := p.next.channel(p.next.config.DeadLetters.Channel); c != nil {
		letters = c.Channel
	}
	r.dead.Configure(int64(p.next.config.DeadLetters.MaxBytes), letterOwners(p.next.config), letters)
	r.record(p.next) // before anything is stored under the new config
	for _, action := range p.actions {
		action()
	}
	r.mu.Lock()
	r.parts = p.next
	removed = r.retire(p.old, p.next)
	r.mu.Unlock()
	r.findStranded()
	if len(p.next.backlogs) > 0 {
		select {
		case r.backlogged <- struct{}{}:
		default: // it has yet to hear of an earlier change
		}
	}
	return removed
}

// markIrreplaceable marks the channels whose events a stop must keep. The only others are those whose sources all
// read again from a broker. A file may be gone by the next start, and a position moves on over the events that a
// filter has taken into its state, or has routed to a channel as optional.
func (r *running) markIrreplaceable(p parts) {
	mayNotReturn := func(s *config.Source) bool {
		mayRouteOptionally := len(s.Channels) > 1 && len(s.Steps) > 0
		return s.Recovery() != pipeline.Rewound || keepsState(s) || mayRouteOptionally
	}
	for _, c := range p.channels {
		if c.Name == p.config.DeadLetters.Channel || slices.ContainsFunc(p.config.SourcesOf(c.Name), mayNotReturn) {
			c.irreplaceable.Store(true)
		}
	}
}

// letterOwners returns the labels of the components that share the room for dead letters.
func letterOwners(c *config.Config) (labels []string) {
	for _, source := range c.Sources {
		labels = append(labels, source.Label())
	}
	for _, sink := range c.Sinks {
		labels = append(labels, sink.Label())
	}
	return labels
}

func (r *running) planChannels(ctx context.Context, p *plan) error {
	for _, c := range p.next.config.Channels {
		ch := p.old.channel(c.Name)
		if ch == nil || ch.fingerprint != c.Fingerprint && !p.resize(ch, c) {
			var err error
			if ch, err = r.planNewChannel(ctx, p, c); err != nil {
				return err
			}
		}
		p.next.channels = append(p.next.channels, ch)
	}
	return nil
}

// planNewChannel opens a channel, unless the config has gone back to one that is still being drained.
func (r *running) planNewChannel(ctx context.Context, p *plan, c *config.Channel) (*channel, error) {
	for _, b := range p.old.backlogs {
		if b.Name == c.Name && b.journals != nil && slices.Equal(b.journals, r.journalsOf(c)) && b.fingerprint != "" && p.resize(b.channel, c) {
			return b.channel, nil
		}
	}
	if err := r.awaitDeparture(ctx, &c.Component); err != nil {
		return nil, err
	}
	ch, err := r.openChannel(ctx, c)
	if err != nil && p.old.channel(c.Name) != nil {
		return nil, fmt.Errorf("%w; this change needs a restart, or a new name", err)
	} else if err != nil {
		return nil, err
	}
	p.closeOnDiscard(r, ch)
	p.note(&c.Component)
	return ch, nil
}

func (p *plan) closeOnDiscard(r *running, ch *channel) {
	p.undo = append(p.undo, func() error {
		defer r.releaseDirs(ch)
		return ch.Close(ch.Channel.Channel)
	})
}

// resize plans to change a channel in place, if that can be done.
func (p *plan) resize(ch *channel, to *config.Channel) bool {
	resizable, ok := ch.Channel.Channel.(channels.Resizable)
	if !ok {
		return false
	}
	resize := resizable.Resizer(to.Probe)
	if resize != nil {
		p.note(&to.Component, func() {
			resize()
			ch.SetTraits(to.Traits)
			ch.fingerprint = to.Fingerprint
		})
	}
	return resize != nil
}

func (r *running) planSources(ctx context.Context, p *plan) error {
	parts := flow.Parts{
		NewStage: r.newStage, Dead: r.dead, Abort: r.abort, Release: r.release,
		Channels: map[string]*stage.Channel{}, Backlogs: map[string][]*stage.Channel{},
	}
	for _, c := range p.next.channels {
		parts.Channels[c.Name] = c.Channel
	}
	for _, b := range p.next.backlogs {
		parts.Backlogs[b.successor] = append(parts.Backlogs[b.successor], b.Channel)
	}
	for _, s := range p.old.sources {
		if s.inheriting() && !slices.ContainsFunc(p.next.config.Sources, func(c *config.Source) bool { return c.Name == s.Name }) {
			return fmt.Errorf("%s is still taking over from its former name; reload again later", s.Component)
		}
	}
	predecessors := p.planHandovers()
	for _, c := range p.next.config.Sources {
		parts.Source = c
		s := p.old.source(c.Name)
		start := r.startReader
		if s == nil || !s.canBecome(c) {
			var err error
			if s, err = r.planNewSource(ctx, p, parts); err != nil {
				return err
			}
			start = r.startSource
		}
		change, err := s.Prepare(ctx, parts)
		if err != nil {
			return err
		}
		p.undo = append(p.undo, change.Discard)
		p.actions = append(p.actions, func() { s.Rewire(change) })
		for _, step := range change.Opened {
			p.note(step.Component)
		}
		switch old := s.Source(); {
		case old == nil || old.Fingerprint != c.Fingerprint:
			p.note(&c.Component, func() { start(s, predecessors[c.Name]) })
		case !old.WiredLike(c):
			p.note(&c.Component)
		}
		p.next.sources = append(p.next.sources, s)
	}
	return nil
}

func (r *running) planNewSource(ctx context.Context, p *plan, parts flow.Parts) (*source, error) {
	c := parts.Source
	if old := p.old.source(c.Name); old != nil && old.Source().Recovery() == pipeline.Bookmarked && c.Recovery() == pipeline.Bookmarked {
		return nil, fmt.Errorf("%s: a new type or id_salt needs a restart, because the source keeps positions", c)
	}
	if err := r.awaitDeparture(ctx, &c.Component); err != nil {
		return nil, err
	}
	s := &source{Flow: flow.New(parts), positioned: make(chan struct{}), retired: make(chan struct{})}
	if former, renamed := r.formerSource(p, c); renamed {
		parts.EarlierChannels = r.earlierChannels(p, c, former)
		s.former.Store(&formerSource{Component: former, running: p.old.source(former.Name), parts: parts})
		return s, nil
	}
	recorded, _ := manifest.Find(r.recorded().Sources, c.Name)
	parts.EarlierChannels = r.earlierChannels(p, c, recorded)
	close(s.positioned)
	return s, s.RestorePositions(parts)
}

func (r *running) planGroups(ctx context.Context, p *plan) error {
	for _, c := range p.next.config.Groups {
		from := p.next.channel(c.Channel())
		if backlogs := p.next.backlogsOf(c.Channel()); backlogs != nil {
			from = backlogs[0]
		}
		_, g := p.old.sink(c.Members[0].Name)
		if g == nil || g.Channel != from.Channel || g.Config.Fingerprint() != c.Fingerprint() {
			var err error
			if g, err = r.newGroup(c, from, p.old); err != nil {
				return err
			}
			for _, sink := range c.Members {
				if err := r.awaitDeparture(ctx, &sink.Component); err != nil {
					return err
				}
				p.note(&sink.Component)
			}
			p.actions = append(p.actions, func() { r.startGroup(g, p) })
		}
		p.next.groups = append(p.next.groups, g)
	}
	return nil
}
