// Package kv turns pairs of keys and values, such as logfmt or a query string, into fields.
package kv

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Interceptor is the type kv.
var Interceptor = pipeline.DefineInterceptor[parser]("kv", sample)

type parser struct {
	PairSeparator  []field.Separator     `toml:"pair_separator"`
	ValueSeparator []field.Separator     `toml:"value_separator"`
	Brackets       bool                  `toml:"brackets"`
	Escapes        bool                  `toml:"escapes" default:"true"`
	URLDecode      bool                  `toml:"url_decode"`
	Words          string                `toml:"words" default:"auto" enum:"auto,keys,text,value"`
	TrimKey        string                `toml:"trim_key"`
	TrimValue      string                `toml:"trim_value"`
	LowercaseKeys  bool                  `toml:"lowercase_keys"`
	IncludeKeys    []string              `toml:"include_keys"`
	ExcludeKeys    []string              `toml:"exclude_keys"`
	Convert        map[string]field.Type `toml:"convert"`
	Prefix         string                `toml:"prefix"`
	NestKeys       bool                  `toml:"nest_keys"`
	field.Parser
	failure.Policy

	syntax             *syntax
	included, excluded map[string]bool
}

func (p *parser) Check(pipeline.Env) error {
	if p.PairSeparator == nil {
		p.PairSeparator = []field.Separator{anyBlank}
	}
	if p.ValueSeparator == nil {
		p.ValueSeparator = []field.Separator{"="}
	}
	if err := errors.Join(p.Prepare(), p.checkSeparators()); err != nil {
		return err
	}
	p.syntax = newSyntax(p)
	p.included = setOf(p.IncludeKeys)
	p.excluded = setOf(p.ExcludeKeys)
	return nil
}

func (p *parser) checkSeparators() error {
	switch {
	case len(p.PairSeparator) == 0 || slices.Contains(p.PairSeparator, ""):
		return pipeline.KeyErrorf("pair_separator", `it is empty; give the text between two pairs, such as "&"`)
	case len(p.ValueSeparator) == 0 || slices.Contains(p.ValueSeparator, ""):
		return pipeline.KeyErrorf("value_separator", `it is empty; give the text between a key and its value, such as ":"`)
	}
	for _, separator := range p.ValueSeparator {
		if slices.Contains(p.PairSeparator, separator) {
			return pipeline.KeyErrorf("value_separator", "%q separates the pairs too; set pair_separator to something else", separator)
		}
	}
	return nil
}

func setOf(keys []string) map[string]bool {
	set := map[string]bool{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func (p *parser) Intercept(_ context.Context, b *pipeline.Batch) error {
	r := reader{parser: p, object: field.NewObject()}
	defer r.object.Release()
	return p.Each(b, func(e pipeline.Event) error {
		text, err := p.ReadOrDrop(e)
		if text == nil {
			return err
		}
		if err := r.read(text); err != nil {
			return err
		}
		return p.WriteObject(e, r.object)
	})
}
