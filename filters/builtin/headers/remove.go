package headers

import (
	"context"
	"slices"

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

// MarkFailure lets no event go on with the headers that were to be removed.
func (*remove) MarkFailure(pipeline.Event, string) bool { return false }

func (r *remove) Intercept(_ context.Context, b *pipeline.Batch) error {
	var matched [][]byte
	return r.Each(b, func(e pipeline.Event) error {
		for _, name := range r.Names {
			e.RemoveHeader(name)
		}
		if r.Matching == "" {
			return nil
		}
		matched = matched[:0]
		var matchErr error
		for name := range e.Headers() {
			// A header that cannot be judged may be a secret. So may the rest, which would each take as long.
			matches := true
			if matchErr == nil {
				matches, matchErr = r.re.Matches(name)
			}
			if matches || matchErr != nil {
				matched = append(matched, name)
			}
		}
		if matchErr != nil && r.FailureHeader == "" {
			return matchErr
		}
		for _, name := range slices.Backward(matched) { // so that no header moves before it is removed
			e.RemoveHeader(string(name))
		}
		if matchErr != nil { // returning it would restore the event
			e.SetHeader(r.FailureHeader, []byte(matchErr.Error()))
		}
		return nil
	})
}
