package java

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// strikes is how often the JVM must end during a batch before its events are tried singly, and then during one event
// before that becomes a dead letter. Once is no evidence, since anything can end a JVM.
const strikes = 2

type interceptor struct {
	filter
	Method string `toml:"method" default:"list" enum:"list,each,event"`
	Source string `toml:"source"`
}

func (i *interceptor) Open(ctx context.Context, env pipeline.Env) error {
	i.finishRequest = func(*pipeline.Batch) {
		singly, _ := sendsSingly.Load(sourceName{env.CacheDir, i.Source})
		i.request.flag(singly == true)
	}
	return i.start(ctx, env, func(ctx context.Context) (*instance, error) {
		return i.settings.open(ctx, env, pipeline.KindInterceptor, map[string]string{"method": i.Method})
	})
}

type selector struct{ filter }

func (s *selector) Open(ctx context.Context, env pipeline.Env) error {
	s.routes = true
	s.finishRequest = func(b *pipeline.Batch) {
		s.request.integer(len(b.Channels()))
		for _, name := range b.Channels() {
			s.request.text(name)
		}
	}
	return s.start(ctx, env, func(ctx context.Context) (*instance, error) {
		return s.settings.open(ctx, env, pipeline.KindSelector, nil)
	})
}

// filter is what an interceptor and a selector have in common.
type filter struct {
	settings
	Timeout  time.Duration `toml:"timeout" default:"30s" min:"1ms"`
	Stateful bool          `toml:"stateful" default:"true"`

	supervisor
	routes bool
	// finishRequest adds what follows the events.
	finishRequest func(*pipeline.Batch)
	// The supervisor's lock guards these. suspects has the batches that are yet to pass, by their first event's id.
	suspects map[pipeline.ID]*suspect
	results  results
}

// suspect is a batch during which the JVM has ended.
type suspect struct {
	strikes int
	// endedSource is set if a source was in one of those JVMs.
	endedSource bool
	byEvent     map[pipeline.ID]int
	cause       map[pipeline.ID]error
}

func (f *filter) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Sequential: f.Stateful}
}

// Caveats is what `sluice check` says of each path with this filter on it.
func (f *filter) Caveats() []string {
	if !f.Stateful {
		return []string{unsandboxed}
	}
	return []string{unsandboxed, "a Java filter counts as keeping state in its own memory; if it keeps none, set stateful = false"}
}

func (f *filter) Intercept(ctx context.Context, b *pipeline.Batch) error {
	return f.use(ctx, func(in *instance) (err error) {
		id := b.At(0).ID()
		s := f.suspects[id]
		if s != nil && s.strikes >= strikes {
			err = f.applySingly(ctx, in, b, s)
		} else {
			err = f.apply(ctx, in, b, 0, b.Len())
		}
		if err == nil {
			delete(f.suspects, id)
		} else if in.mayHaveCaused(err) {
			f.strike(in, f.suspect(id))
		}
		return err
	})
}

// strike counts an end of the JVM. If a source ends with it, the source never learns that its batch was stored, and sends
// the fatal event again without end. So the filter then leaves for a JVM of its own.
func (f *filter) strike(in *instance, s *suspect) {
	s.strikes++
	s.endedSource = s.endedSource || in.jvm.hasSource.Load()
	if s.strikes >= strikes && s.endedSource && f.command.owner == "" {
		f.command.owner = in.label
		in.env.Log.Warn("the plugin gets a JVM of its own, because it keeps ending the one that it shares with a source")
	}
}

func (f *filter) suspect(id pipeline.ID) *suspect {
	if f.suspects == nil {
		f.suspects = map[pipeline.ID]*suspect{}
	}
	if f.suspects[id] == nil {
		f.suspects[id] = &suspect{byEvent: map[pipeline.ID]int{}, cause: map[pipeline.ID]error{}}
	}
	return f.suspects[id]
}

// applySingly finds the events that end the JVM. After each such end the agent gives it the whole batch again.
func (f *filter) applySingly(ctx context.Context, in *instance, b *pipeline.Batch, s *suspect) error {
	for e := range b.All() {
		if s.byEvent[e.ID()] >= strikes {
			e.Fail(fmt.Sprintf("each time that the plugin got this event, %v", s.cause[e.ID()]))
			continue
		}
		err := f.apply(ctx, in, b, e.Index(), 1)
		if in.mayHaveCaused(err) {
			s.byEvent[e.ID()]++
			s.cause[e.ID()] = err
		}
		if err != nil {
			return err
		}
		delete(s.byEvent, e.ID())
	}
	return nil
}

// apply gives the plugin count events of b, from first on.
func (f *filter) apply(ctx context.Context, in *instance, b *pipeline.Batch, first, count int) error {
	f.request = f.request[:0]
	f.request.events(b, first, count)
	f.finishRequest(b)
	r, err := in.call(ctx, f.Timeout, opWork, f.request)
	if err != nil {
		return err
	}
	defer in.jvm.recycle(r.data)
	return f.results.apply(r, b, first, count, f.routes)
}
