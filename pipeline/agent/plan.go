package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// plan is the way from what runs to what a config says. A start is a plan from nothing. All that can fail happens
// in making it, which disturbs nothing; it is then applied or discarded whole.
type plan struct {
	old, next parts
	actions   []func()
	undo      []func() error
	changes   []string // the components that start or change
}

func (r *running) plan(ctx context.Context, to *config.Config) (*plan, error) {
	p := &plan{old: r.now(), next: parts{config: to}}
	for _, add := range []func(context.Context, *plan) error{r.planChannels, r.planSources, r.planGroups, r.planReporters} {
		if err := add(ctx, p); err != nil {
			return nil, errors.Join(err, p.discard())
		}
	}
	return p, nil
}

func (p *plan) discard() (err error) {
	for _, undo := range slices.Backward(p.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// note says that a component starts or changes, and adds the actions that do it.
func (p *plan) note(c *config.Component, actions ...func()) {
	if p.actions = append(p.actions, actions...); !slices.Contains(p.changes, c.Label()) {
		p.changes = append(p.changes, c.Label())
	}
}

// apply never waits: what goes away does so in the background. It returns what that is.
func (r *running) apply(p *plan) (removed []string) {
	r.loaded.Store(p.next.config)
	var letters *stage.Channel
	for _, c := range p.next.channels {
		if c.Name == p.next.config.DeadLetters.Channel {
			letters = c.Channel
		}
		if c.Channel == letters || slices.ContainsFunc(p.next.config.SourcesOf(c.Name), func(s *config.Source) bool { return s.Recovery() < pipeline.Rewound }) {
			c.irreplaceable.Store(true)
		}
	}
	r.dead.Configure(int64(p.next.config.DeadLetters.MaxBytes), letters)
	for _, action := range p.actions {
		action()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = p.next
	return r.retire(p.old, p.next)
}

func (r *running) planChannels(ctx context.Context, p *plan) error {
	for _, c := range p.next.config.Channels {
		ch := p.old.channel(c.Name)
		if ch == nil || ch.fingerprint != c.Fingerprint && !p.resize(ch, c) {
			replaces := ch != nil
			err := r.awaitDeparture(ctx, &c.Component)
			if err == nil {
				ch, err = r.openChannel(ctx, c)
			}
			if err != nil && replaces {
				return fmt.Errorf("%w; this change needs a restart, or a new name", err)
			} else if err != nil {
				return err
			}
			p.undo = append(p.undo, func() error { return ch.Close(ch.Channel.Channel) })
			p.note(&c.Component)
		}
		p.next.channels = append(p.next.channels, ch)
	}
	return nil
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
	parts := flow.Parts{NewStage: r.newStage, Channels: map[string]*stage.Channel{}, Dead: r.dead, Abort: r.abort}
	for _, c := range p.next.channels {
		parts.Channels[c.Name] = c.Channel
	}
	for _, c := range p.next.config.Sources {
		parts.Source = c
		s, start := p.old.source(c.Name), r.startReader
		if s == nil || !s.canBecome(c) {
			if s != nil && s.Source().Recovery() == pipeline.Bookmarked && c.Recovery() == pipeline.Bookmarked {
				return fmt.Errorf("%s: a new type or id_salt needs a restart, because the source keeps positions", c)
			}
			if err := r.awaitDeparture(ctx, &c.Component); err != nil {
				return err
			}
			f, err := flow.New(parts)
			if err != nil {
				return err
			}
			s, start = &source{Flow: f}, r.startSource
		}
		change, err := s.Prepare(ctx, parts)
		if err != nil {
			return err
		}
		p.undo, p.actions = append(p.undo, change.Discard), append(p.actions, func() { s.Rewire(change) })
		for _, step := range change.Opened {
			p.note(step.Component)
		}
		switch old := s.Source(); {
		case old == nil || old.Fingerprint != c.Fingerprint:
			p.note(&c.Component, func() { start(s) })
		case !old.WiredLike(c):
			p.note(&c.Component)
		}
		p.next.sources = append(p.next.sources, s)
	}
	return nil
}

func (r *running) planGroups(ctx context.Context, p *plan) error {
	for _, c := range p.next.config.Groups {
		from := p.next.channel(c.Channel())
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
			p.actions = append(p.actions, func() { r.startGroup(g, p.old) })
		}
		p.next.groups = append(p.next.groups, g)
	}
	return nil
}
