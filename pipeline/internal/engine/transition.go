package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// transition leads from the topology that runs to the one that a config describes. A start is a transition from
// nothing. All that can fail happens while it is prepared, which disturbs nothing that runs. It is then applied or
// discarded whole.
type transition struct {
	old, next topology
	actions   []func()       // run when it is applied
	undo      []func() error // run, last first, when it is discarded
	changes   []string       // the components that start or change
	// restartLater are the sinks that restart once they have drained a backlog.
	restartLater []*config.Component
}

func (r *running) prepare(ctx context.Context, to *config.Config) (*transition, error) {
	t := &transition{old: r.topology(), next: topology{config: to, checkpoints: checkpoint.NewPlan(to)}}
	if err := t.build(ctx, r.prepareChannels, r.prepareBacklogs, r.prepareSources, r.prepareGroups, r.prepareReporters); err != nil {
		return nil, err
	}
	for _, sink := range t.restartLater {
		t.addChange(sink)
	}
	return t, nil
}

// build runs each step of the preparation, and discards the transition if one fails.
func (t *transition) build(ctx context.Context, steps ...func(context.Context, *transition) error) error {
	for _, step := range steps {
		if err := step(ctx, t); err != nil {
			return errors.Join(err, t.discard())
		}
	}
	return nil
}

func (t *transition) discard() (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// addChange notes that a component starts or changes, and adds the actions that do it.
func (t *transition) addChange(c *config.Component, actions ...func()) {
	t.actions = append(t.actions, actions...)
	if !slices.Contains(t.changes, c.Label()) {
		t.changes = append(t.changes, c.Label())
	}
}

// apply makes the next topology the one that runs, and returns the components that it lacks. It never waits for
// events: those components finish in the background.
func (r *running) apply(t *transition) (removed []string) {
	r.loaded.Store(t.next.config)
	r.markMustSave(t.next)
	var letters *stage.Channel
	if c := t.next.channel(t.next.config.DeadLetters.Channel); c != nil {
		letters = c.Channel
	}
	r.dead.Configure(int64(t.next.config.DeadLetters.MaxBytes), letterOwners(t.next.config), letters)
	r.updateManifest(t.next) // before anything is stored under the new config
	for _, action := range t.actions {
		action()
	}
	r.mu.Lock()
	r.active = t.next
	removed = r.removeUnused(t.old, t.next)
	r.mu.Unlock()
	r.findStranded()
	if len(t.next.backlogs) > 0 {
		select {
		case r.backlogAdded <- struct{}{}:
		default: // the signal of an earlier change is still waiting
		}
	}
	return removed
}

// markMustSave marks the channels whose events a stop must keep. The only others are those whose sources all
// read again from a broker. A file may be gone by the next start, and a position moves on over the events that a
// filter has taken into its state, or has routed to a channel as optional.
func (r *running) markMustSave(t topology) {
	mayNotReturn := func(s *config.Source) bool {
		mayRouteOptionally := len(s.Channels) > 1 && len(s.Steps) > 0
		return s.Traits().Recovery != pipeline.Rewound || slices.ContainsFunc(s.Channels, s.KeepsState) || mayRouteOptionally
	}
	for _, c := range t.channels {
		if c.Name == t.config.DeadLetters.Channel || slices.ContainsFunc(t.config.SourcesOf(c.Name), mayNotReturn) {
			c.mustSave.Store(true)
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
