package engine

import (
	"context"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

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

func (r *running) describe(_ context.Context, component string) (Description, error) {
	stages, err := r.topology().find(component)
	if err != nil {
		return Description{}, err
	}
	s := stages[0]
	d := Description{Kind: s.Kind, Name: s.Name, Type: s.Type, ConfigDir: r.config().Dir, Stateful: config.KeepsState(s.Probe)}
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
