package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// running is the open parts of one run.
type running struct {
	*Agent
	abort    context.Context // ends at the shutdown deadline
	channels []*channel
	flows    []*flow.Flow
	groups   []*delivery.Group
	dead     *deadletter.Store
	deadEnv  pipeline.Env
	ledger   *journal.Journal // for file sinks whose channel keeps no bookmarks
	repairs  sync.Mutex       // one replay or purge at a time
}

// open opens everything but the sources and sinks, which may fail and be tried again.
func (a *Agent) open(ctx, abort context.Context) (_ *running, err error) {
	r := &running{Agent: a, abort: abort}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.closeChannels(), r.closeStores())
		}
	}()

	byName := map[string]*stage.Channel{}
	for _, c := range a.config.Channels {
		st := a.newStage(&c.Component)
		value, err := st.Start(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		byName[c.Name] = &stage.Channel{Stage: st, Channel: value.(pipeline.Channel), Traits: c.Traits}
		r.channels = append(r.channels, &channel{Channel: byName[c.Name]})
		if !c.Traits.Shared {
			st.Opening.Store(int64(byName[c.Name].Backlog().Events))
		}
	}
	if r.dead, r.deadEnv, err = a.openDeadLetters(false); err != nil {
		return nil, err
	}
	r.dead.Channel = byName[a.config.DeadLetters.Channel]

	for _, source := range a.config.Sources {
		f, err := flow.Open(ctx, flow.Parts{Source: source, NewStage: a.newStage, Channels: byName, Dead: r.dead, Abort: abort})
		if err != nil {
			return nil, err
		}
		r.flows = append(r.flows, f)
	}
	for _, group := range a.config.Groups {
		var sources []string
		for _, source := range a.sourcesOf(group.Channel()) {
			sources = append(sources, source.Name)
		}
		g, err := delivery.New(delivery.Parts{
			Config: group, NewStage: a.newStage, Channel: byName[group.Channel()], Sources: strings.Join(sources, ","),
			Dead: r.dead, Ledger: r.openLedger, Abort: abort,
		})
		if err != nil {
			return nil, err
		}
		r.groups = append(r.groups, g)
	}
	return r, nil
}

func (a *Agent) sourcesOf(channel string) (sources []*config.Source) {
	for _, source := range a.config.Sources {
		if slices.Contains(source.Channels, channel) {
			sources = append(sources, source)
		}
	}
	return sources
}

func (a *Agent) dirOf(c *config.Component) string {
	return filepath.Join(a.DataDir(), string(c.Kind)+"s", c.Name)
}

func (a *Agent) newStage(c *config.Component) *stage.Stage {
	env := pipeline.NewEnv(c.Name, a.options.Log.With(string(c.Kind), c.Name))
	env.ConfigDir, env.DataDir, env.CacheDir = a.config.Dir, a.dirOf(c), a.config.CacheDir()
	env.Drain, env.Stdin, env.Stdout = a.options.Drain, a.options.Stdin, a.options.Stdout
	return &stage.Stage{Component: c, Env: env}
}

func (a *Agent) openDeadLetters(readOnly bool) (*deadletter.Store, pipeline.Env, error) {
	env := pipeline.NewEnv("dead_letters", a.options.Log)
	store, err := deadletter.Open(a.DataDir(), int64(a.config.DeadLetters.MaxBytes), readOnly, env)
	return store, env, err
}

func (r *running) openLedger() (_ pipeline.Bookmarker, err error) {
	if r.ledger == nil {
		r.ledger, err = journal.Open(journal.Options{Dir: filepath.Join(r.DataDir(), "ledger"), Log: r.options.Log})
	}
	return r.ledger, err
}

func (r *running) closeChannels() (err error) {
	for _, c := range r.channels {
		replayed := !slices.ContainsFunc(r.sourcesOf(c.Name), func(s *config.Source) bool { return s.Recovery() < pipeline.Rewound })
		err = errors.Join(err, c.close(replayed && c.Name != r.config.DeadLetters.Channel))
	}
	return err
}

func (r *running) closeStores() (err error) {
	for _, f := range r.flows {
		err = errors.Join(err, f.Close())
	}
	if r.dead != nil {
		err = errors.Join(err, r.dead.Close())
	}
	if r.ledger != nil {
		err = errors.Join(err, r.ledger.Close())
	}
	return err
}
