// Package sample keeps a share of the events, and drops the rest.
package sample

import (
	"context"
	_ "embed" // for the sample
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type sample.
var Interceptor = pipeline.DefineInterceptor[sampler]("sample", sample)

// A sampler decides by a hash, and keeps no state. The hash never changes, so that agents of any version agree.
type sampler struct {
	document.Shared
	Percent float64               `toml:"percent,required"`
	Key     expression.Expression `toml:"key"`
	failure.Policy

	// seed makes the choices of two samplers independent, where they go by an event's id.
	seed uint64
}

func (s *sampler) Check(env pipeline.Env) error {
	s.seed = xxh3.HashString(env.Name)
	if s.Percent >= 0 && s.Percent <= 100 {
		return nil
	}
	return pipeline.KeyErrorf("percent", "must be from 0 to 100; to keep one event in a thousand, write 0.1")
}

// OnlyThins lets broken JSON through the key "when".
func (*sampler) OnlyThins() {}

func (s *sampler) Intercept(_ context.Context, b *pipeline.Batch) error {
	evaluator := expression.Evaluator{Lenient: true}
	return s.Each(b, func(e pipeline.Event) error {
		hash, err := s.hash(&evaluator, e)
		if err != nil {
			return fmt.Errorf("key: %w", err)
		}
		fraction := float64(hash>>11) / (1 << 53) // from 0 up to, but not including, 1
		if fraction >= s.Percent/100 {
			e.Drop()
		}
		return nil
	})
}

// hash goes by the id of an event that has no key, or else all of those would share one fate.
func (s *sampler) hash(evaluator *expression.Evaluator, e pipeline.Event) (uint64, error) {
	if !s.Key.IsZero() {
		key, err := evaluator.Text(&s.Key, e)
		if len(key) > 0 || err != nil {
			return xxh3.Hash(key), err
		}
	}
	id := e.ID()
	return xxh3.HashSeed(id[:], s.seed), nil
}
