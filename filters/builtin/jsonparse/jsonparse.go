// Package jsonparse turns a JSON text, which may lie inside a string, into fields.
package jsonparse

import (
	"bytes"
	"context"
	_ "embed" // for the sample
	"errors"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type json.
var Interceptor = pipeline.DefineInterceptor[parser]("json", sample)

type parser struct {
	FallbackField string `toml:"fallback_field"`
	SkipInvalid   bool   `toml:"skip_invalid"`
	field.Parser
	failure.Policy

	fallback field.Name
}

func (p *parser) Check(pipeline.Env) error {
	return errors.Join(p.Prepare(), p.prepareFallback())
}

func (p *parser) prepareFallback() (err error) {
	if p.FallbackField == "" {
		return nil
	}
	if p.SkipInvalid {
		return pipeline.KeyErrorf("fallback_field", "skip_invalid is set too; keep one of the two")
	}
	p.fallback, err = field.ParseName(p.FallbackField)
	if err != nil {
		return &pipeline.KeyError{Key: "fallback_field", Err: err}
	}
	return nil
}

var errHasFields = errors.New("the text is broken JSON, or an array; in fallback_field, it would keep fields that no later step could hide")

func (p *parser) Intercept(_ context.Context, b *pipeline.Batch) error {
	var d decoder
	fallback := field.NewObject()
	defer fallback.Release()
	return p.Each(b, func(e pipeline.Event) error {
		text, err := p.text(e)
		if text == nil {
			return err
		}
		if root, ok := p.bodyInPlace(e); ok {
			if value := d.clean(root.Value()); !bytes.Equal(value, text) {
				e.SetBody(value)
			}
			return nil
		}
		value, err := d.decode(text)
		fits := err == nil && (value.Kind() == document.Object || p.ToField != "")
		switch {
		case !fits && p.SkipInvalid:
			return nil
		case !fits && p.FallbackField != "" && document.StartsLikeJSON(text):
			return errHasFields
		case !fits && p.FallbackField != "":
			fallback.Reset()
			fallback.Add(text, field.String, p.fallback...)
			return p.WriteObject(e, fallback)
		case err != nil:
			return err
		}
		return p.Write(e, value)
	})
}

// text returns what to parse, or nil if there is nothing more to do.
func (p *parser) text(e pipeline.Event) ([]byte, error) {
	if !p.SkipInvalid {
		return p.ReadOrDrop(e)
	}
	text, _ := p.Read(e) // an event with no text goes on unchanged
	return text, nil
}

// bodyInPlace returns the body if it is the text to parse, is an object, and stays at the root. Checking it then makes the
// index that the next steps use.
func (p *parser) bodyInPlace(e pipeline.Event) (_ document.Field, ok bool) {
	if !p.WholeBody() || p.ToField != "" || p.TextField != "" {
		return document.Field{}, false
	}
	root, err := document.ObjectOf(e)
	return root, err == nil
}
