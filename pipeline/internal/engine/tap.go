package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/internal/tap"
)

// MaxTapRate bounds the events a second that one tap copies.
const MaxTapRate = 10_000

const maxTaps = 8

// Sample is the first events of one batch at a component.
type Sample struct {
	// Effects have only In, unless the component is an interceptor or a selector.
	Effects []pipeline.Effect
	// Source is the source that an interceptor or selector was working for.
	Source string
}

type tapRequest struct {
	Component string
	Rate      int
}

// Tap shows visit up to rate events a second at a component, until ctx ends, visit fails or the agent stops. The first
// sample is empty, and says that the tap is in place. Events that visit is too slow for are passed over.
// component is a name or, if that is ambiguous, a kind and a name, such as "sink/archive".
func (r Remote) Tap(ctx context.Context, component string, rate int, visit func(Sample) error) error {
	_, err := control.Stream(ctx, r.DataDir, "tap", tapRequest{component, rate}, visit)
	return err
}

func (r *running) tap(ctx context.Context, request tapRequest, send func(Sample) error) error {
	stages, err := r.now().find(request.Component)
	if err != nil {
		return err
	}
	defer r.watchers.Add(-1)
	if r.watchers.Add(1) > maxTaps {
		return fmt.Errorf("the agent already has %d taps or shadows; end one", maxTaps)
	}
	watcher := tap.NewWatcher(min(max(request.Rate, 1), MaxTapRate))
	for _, s := range stages {
		defer s.Tap.Attach(watcher)()
	}
	for sample := (tap.Sample{}); send(Sample(sample)) == nil; {
		select {
		case sample = <-watcher.Samples:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// find returns the stages of a component: a step has one for each of its sources.
func (p parts) find(component string) ([]*stage.Stage, error) {
	var found []*stage.Stage
	var names, kinds []string
	for _, s := range p.stages() {
		qualified := string(s.Kind) + "/" + s.Name
		names = append(names, s.Name)
		if component == s.Name || component == qualified {
			found = append(found, s)
			if !slices.Contains(kinds, qualified) {
				kinds = append(kinds, qualified)
			}
		}
	}
	slices.Sort(names)
	switch len(kinds) {
	case 0:
		return nil, fmt.Errorf("the agent has no component %q; %s", component, config.Suggest(component, slices.Compact(names)))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("several components are named %q; say %s", component, strings.Join(kinds, " or "))
}

func (p parts) stages() (all []*stage.Stage) {
	for _, s := range p.sources {
		all = append(all, s.Stage)
		for _, step := range s.Steps() {
			all = append(all, step.Stage)
		}
	}
	for _, c := range p.channels {
		all = append(all, c.Stage)
	}
	for _, g := range p.groups {
		for _, m := range g.Members {
			all = append(all, m.Stage)
		}
	}
	return all
}

// Description is a component as a running agent has it.
type Description struct {
	Kind       pipeline.Kind
	Name, Type string
	// Keys is the TOML of an interceptor's or selector's own keys, for [OpenInterceptor]. It may hold secrets.
	// Its paths count from ConfigDir.
	Keys      string
	ConfigDir string
	// Stateful says that an interceptor or selector keeps state between batches.
	Stateful bool
}

// Describe looks up a component, which is named as for [Remote.Tap].
func (r Remote) Describe(ctx context.Context, component string) (Description, error) {
	return control.Call[Description](ctx, r.DataDir, "describe", component)
}

func (r *running) describe(_ context.Context, component string) (Description, error) {
	stages, err := r.now().find(component)
	if err != nil {
		return Description{}, err
	}
	s := stages[0]
	d := Description{Kind: s.Kind, Name: s.Name, Type: s.Type, ConfigDir: r.config().Dir, Stateful: flow.Stateful(s.Probe)}
	if s.Kind != pipeline.KindInterceptor && s.Kind != pipeline.KindSelector {
		return d, nil
	}
	keys, err := s.OwnKeys()
	if err != nil {
		return d, err
	}
	text, err := toml.Marshal(keys)
	d.Keys = string(text)
	return d, err
}
