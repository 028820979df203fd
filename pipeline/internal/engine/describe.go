package engine

import (
	"context"
	"fmt"
	"path/filepath"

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
	return d.withKeys(s.Component)
}

// DescribeInterceptor reads one interceptor of a config, and no other part of that.
func DescribeInterceptor(file, name string, options Options) (Description, error) {
	steps, err := config.LoadChain(file, name, options.ForConfig())
	if err != nil {
		return Description{}, &ConfigError{err}
	}
	if len(steps) != 1 {
		return Description{}, &ConfigError{fmt.Errorf("the source %q has %d interceptors; name one of them", name, len(steps))}
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return Description{}, err
	}
	s := steps[0]
	d := Description{Kind: s.Kind, Name: s.Name, Type: s.Type, ConfigDir: dir, Stateful: config.KeepsState(s.Probe)}
	return d.withKeys(&s.Component)
}

func (d Description) withKeys(c *config.Component) (Description, error) {
	keys, err := c.OwnKeys()
	if err != nil {
		return d, err
	}
	text, err := toml.Marshal(keys)
	d.Keys = string(text)
	return d, err
}
