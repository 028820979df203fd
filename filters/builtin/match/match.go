// Package match holds the interceptors that run one regular expression on the body.
package match

import (
	"context"
	_ "embed" // for the samples

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
)

var (
	//go:embed regex_filter.toml
	filterSample string
	//go:embed regex_extractor.toml
	extractorSample string
	//go:embed search_replace.toml
	replaceSample string
)

var (
	// Filter keeps or drops the events that match.
	Filter = pipeline.DefineInterceptor[filter]("regex_filter", filterSample)
	// Extractor copies groups to headers.
	Extractor = pipeline.DefineInterceptor[extractor]("regex_extractor", extractorSample)
	// Replace replaces every match.
	Replace = pipeline.DefineInterceptor[replace]("search_replace", replaceSample)
)

// search holds the keys that all three have.
type search struct {
	Pattern string `toml:"pattern,required"`
	regex.Compiler
	failure.Policy

	re regex.Regex
}

func (s *search) Check(pipeline.Env) (err error) {
	if s.re, err = s.Compile(s.Pattern); err != nil {
		return &pipeline.KeyError{Key: "pattern", Err: err}
	}
	return nil
}

type filter struct {
	search
	Action string `toml:"action" default:"keep" enum:"keep,drop"`
}

func (f *filter) Intercept(_ context.Context, b *pipeline.Batch) error {
	return f.Each(b, func(e pipeline.Event) error {
		matches, err := f.re.Matches(e.Body())
		if err == nil && matches == (f.Action == "drop") {
			e.Drop()
		}
		return err
	})
}
