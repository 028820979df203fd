// Package dissect cuts text into fields at fixed delimiters, with the patterns of Logstash and Elasticsearch.
package dissect

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

//go:embed sample.toml
var sample string

// Interceptor is the type dissect.
var Interceptor = pipeline.DefineInterceptor[parser]("dissect", sample)

type parser struct {
	Patterns        []string              `toml:"patterns,required"`
	Convert         map[string]field.Type `toml:"convert"`
	AppendSeparator *string               `toml:"append_separator"`
	field.Parser
	failure.Policy

	compiled []*pattern
}

func (p *parser) Check(pipeline.Env) error {
	mistakes := []error{p.Prepare()}
	for i, text := range p.Patterns {
		compiled, err := p.compile(text)
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("patterns", "pattern %d: %w", i+1, err))
		}
		p.compiled = append(p.compiled, compiled)
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Convert)) {
		if err := p.setType(name, p.Convert[name]); err != nil {
			mistakes = append(mistakes, &pipeline.KeyError{Key: "convert", Err: err})
		}
	}
	return errors.Join(mistakes...)
}

func (p *parser) setType(text string, as field.Type) error {
	name, err := field.ParseName(text)
	if err != nil {
		return err
	}
	used := false
	for _, compiled := range p.compiled {
		for _, o := range compiled.outputs {
			if o.name.Equal(name) {
				o.as = as
				used = true
			}
			used = used || o.nameFrom != nil
		}
	}
	if !used {
		return fmt.Errorf("no pattern makes the field %q; check its spelling", text)
	}
	return nil
}

func (p *parser) Intercept(_ context.Context, b *pipeline.Batch) error {
	m := match{parser: p, object: field.NewObject()}
	defer m.object.Release()
	return p.Each(b, func(e pipeline.Event) error {
		text, err := p.ReadOrDrop(e)
		if text == nil {
			return err
		}
		if err := m.find(format.TrimBOM(text)); err != nil {
			return err
		}
		if err := m.build(e); err != nil {
			return err
		}
		return p.WriteObject(e, m.object)
	})
}
