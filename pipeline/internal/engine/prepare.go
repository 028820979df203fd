package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

func (r *running) prepareChannels(ctx context.Context, t *transition) error {
	for _, c := range t.next.config.Channels {
		ch := t.old.channel(c.Name)
		if ch == nil || ch.fingerprint != c.Fingerprint && !t.resize(ch, c) {
			var err error
			if ch, err = r.prepareNewChannel(ctx, t, c); err != nil {
				return err
			}
		}
		t.next.channels = append(t.next.channels, ch)
	}
	return nil
}

// prepareNewChannel opens a channel, unless the config has gone back to one that is still being drained.
func (r *running) prepareNewChannel(ctx context.Context, t *transition, c *config.Channel) (*channel, error) {
	for _, b := range t.old.backlogs {
		sameFiles := b.journals != nil && slices.Equal(b.journals, r.journalsOf(c))
		fromConfig := b.fingerprint != "" // and not only a journal that an earlier run has left
		if b.Name == c.Name && sameFiles && fromConfig && t.resize(b.channel, c) {
			return b.channel, nil
		}
	}
	if err := r.awaitRemoval(ctx, &c.Component); err != nil {
		return nil, err
	}
	ch, err := r.openChannel(ctx, c)
	if err != nil && t.old.channel(c.Name) != nil {
		return nil, fmt.Errorf("%w; this change needs a restart, or a new name", err)
	} else if err != nil {
		return nil, err
	}
	t.closeOnDiscard(r, ch)
	t.addChange(&c.Component)
	return ch, nil
}

func (t *transition) closeOnDiscard(r *running, ch *channel) {
	t.undo = append(t.undo, func() error {
		defer r.releaseDirs(ch)
		return ch.Close(ch.Channel.Channel)
	})
}

// resize prepares to change a channel in place, if that can be done.
func (t *transition) resize(ch *channel, to *config.Channel) bool {
	resizable, ok := ch.Channel.Channel.(channels.Resizable)
	if !ok {
		return false
	}
	resize := resizable.Resizer(to.Probe)
	if resize != nil {
		t.addChange(&to.Component, func() {
			resize()
			ch.SetTraits(to.Traits)
			ch.fingerprint = to.Fingerprint
		})
	}
	return resize != nil
}

func (r *running) prepareSources(ctx context.Context, t *transition) error {
	parts := flow.Parts{
		NewStage:        r.newStage,
		Dead:            r.dead,
		CloseWindows:    r.options.CloseWindows,
		StateLost:       r.stateLosses.note,
		ShutdownExpired: r.shutdownExpired,
		ChannelsClosed:  r.channelsClosed,
		Channels:        map[string]*stage.Channel{},
		Backlogs:        map[string][]*stage.Channel{},
	}
	for _, c := range t.next.channels {
		parts.Channels[c.Name] = c.Channel
	}
	for _, b := range t.next.backlogs {
		parts.Backlogs[b.successor] = append(parts.Backlogs[b.successor], b.Channel)
	}
	for _, s := range t.old.sources {
		stays := slices.ContainsFunc(t.next.config.Sources, func(c *config.Source) bool { return c.Name == s.Name })
		if s.inheriting() && !stays {
			return fmt.Errorf("%s is still taking over from its former name; reload again later", s.Component)
		}
	}
	predecessors := t.prepareHandovers()
	for _, c := range t.next.config.Sources {
		parts.Source = c
		parts.Checkpoints = t.next.checkpoints.Source(c)
		s := t.old.source(c.Name)
		start := r.startReader
		if s == nil || !s.canBecome(c) {
			var err error
			if s, err = r.prepareNewSource(ctx, t, parts); err != nil {
				return err
			}
			start = r.startSource
		}
		change, err := s.Prepare(ctx, parts)
		if err != nil {
			return err
		}
		t.undo = append(t.undo, change.Discard)
		t.actions = append(t.actions, func() { s.Rewire(change) })
		for _, step := range change.Opened {
			t.addChange(step.Component)
		}
		switch old := s.Source(); {
		case old == nil || old.Fingerprint != c.Fingerprint:
			t.addChange(&c.Component, func() { start(s, predecessors[c.Name]) })
		case !old.WiredLike(c):
			t.addChange(&c.Component)
		}
		t.next.sources = append(t.next.sources, s)
	}
	return nil
}

func (r *running) prepareNewSource(ctx context.Context, t *transition, parts flow.Parts) (*source, error) {
	c := parts.Source
	old := t.old.source(c.Name)
	if old != nil && checkpoint.SavesPositions(old.Source()) && checkpoint.SavesPositions(c) {
		return nil, fmt.Errorf("%s: a new type or id_salt needs a restart, because the source keeps positions", c)
	}
	if err := r.awaitRemoval(ctx, &c.Component); err != nil {
		return nil, err
	}
	s := &source{Flow: flow.New(parts), positionsReady: make(chan struct{}), removed: make(chan struct{})}
	if former, renamed := r.formerSource(t, c); renamed {
		parts.EarlierChannels = r.earlierChannels(t, c, former)
		s.former.Store(&formerSource{Component: former, running: t.old.source(former.Name), parts: parts})
		return s, nil
	}
	recorded, _ := manifest.Find(r.currentManifest().Sources, c.Name)
	parts.EarlierChannels = r.earlierChannels(t, c, recorded)
	close(s.positionsReady)
	return s, s.RestorePositions(parts)
}

func (r *running) prepareGroups(ctx context.Context, t *transition) error {
	for _, c := range t.next.config.Groups {
		from := t.next.channel(c.Channel())
		if backlogs := t.next.backlogsOf(c.Channel()); backlogs != nil {
			from = backlogs[0]
		}
		_, g := t.old.sink(c.Members[0].Name)
		if g == nil || g.Channel != from.Channel || g.Config.Fingerprint() != c.Fingerprint() {
			var err error
			if g, err = r.newGroup(c, from, t.old); err != nil {
				return err
			}
			for _, sink := range c.Members {
				if err := r.awaitRemoval(ctx, &sink.Component); err != nil {
					return err
				}
				t.addChange(&sink.Component)
			}
			t.actions = append(t.actions, func() { r.startGroup(g, t) })
		}
		t.next.groups = append(t.next.groups, g)
	}
	return nil
}
