// Package jsonextract copies fields of a JSON body to headers.
package jsonextract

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
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type json_extract.
var Interceptor = pipeline.DefineInterceptor[extract]("json_extract", sample)

type extract struct {
	Headers  map[string]string `toml:"headers,required"`
	Required bool              `toml:"required"`
	failure.Policy
	document.Shared

	copies []fieldCopy
}

type fieldCopy struct {
	header  string
	path    document.Path
	missing error
}

func (x *extract) Check(pipeline.Env) error {
	if len(x.Headers) == 0 {
		return pipeline.KeyErrorf("headers", `it is empty; write it like { user = "user.id" }`)
	}
	var mistakes []error
	for _, header := range slices.Sorted(maps.Keys(x.Headers)) {
		path, err := field.ParsePath(x.Headers[header])
		if err != nil {
			mistakes = append(mistakes, &pipeline.KeyError{Key: "headers", Err: err})
		}
		x.copies = append(x.copies, fieldCopy{header, path, fmt.Errorf("the body has no field %q", x.Headers[header])})
	}
	return errors.Join(mistakes...)
}

func (x *extract) Intercept(_ context.Context, b *pipeline.Batch) error {
	return x.Each(b, func(e pipeline.Event) error {
		root, err := document.Of(e)
		if err != nil && e.Body() == nil && !x.Required {
			return nil
		}
		if err != nil {
			return err
		}
		for _, c := range x.copies {
			if value := root.Find(c.path).Value().Text(); value != nil {
				e.SetHeader(c.header, value)
			} else if x.Required {
				return c.missing
			}
		}
		return nil
	})
}
