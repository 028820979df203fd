package headers

import (
	"context"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
)

type remove struct {
	Names    []string `toml:"names"`
	Matching string   `toml:"matching"`
	regex.Compiler
	failure.Policy

	re regex.Regex
}

func (r *remove) Check(pipeline.Env) (err error) {
	if r.Matching == "" {
		if len(r.Names) == 0 {
			return pipeline.KeyErrorf("names", "there is nothing to remove; set names or matching")
		}
		return nil
	}
	// Alone first, so that an error is about what the user wrote.
	if _, err = r.Compile(r.Matching); err == nil {
		r.re, err = r.Compile(`\A(?:` + r.Matching + `)\z`)
	}
	if err != nil {
		return &pipeline.KeyError{Key: "matching", Err: err}
	}
	return nil
}

func (r *remove) Intercept(_ context.Context, b *pipeline.Batch) error {
	var matched [][]byte
	r.Each(b, func(e pipeline.Event) error {
		for _, name := range r.Names {
			e.RemoveHeader(name)
		}
		if r.re == nil {
			return nil
		}
		matched = matched[:0]
		for name := range e.Headers() {
			if ok, err := r.re.Matches(name); err != nil {
				return err
			} else if ok {
				matched = append(matched, name)
			}
		}
		for _, name := range matched {
			e.RemoveHeader(string(name))
		}
		return nil
	})
	return nil
}
