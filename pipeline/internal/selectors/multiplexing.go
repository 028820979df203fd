package selectors

import (
	"context"
	_ "embed"
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed multiplexing.toml
var multiplexingSample string

// Multiplexing is the selector type "multiplexing": a header's value chooses the channels.
var Multiplexing = pipeline.DefineSelector[multiplexing]("multiplexing", multiplexingSample)

type multiplexing struct {
	Header   string              `toml:"header,required"`
	Mapping  map[string][]string `toml:"mapping"`
	Default  []string            `toml:"default"`
	Optional map[string][]string `toml:"optional"`
}

func (s *multiplexing) Check(pipeline.Env) error {
	if required, optional := s.routes(); len(required)+len(optional) == 0 {
		return pipeline.KeyErrorf("mapping", `no event would reach a channel; write mapping = { value = "channel" }, or a default`)
	}
	return nil
}

func (s *multiplexing) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Routes: s.routes}
}

func (s *multiplexing) routes() (required, optional []string) {
	flatten := func(m map[string][]string) []string { return slices.Concat(slices.Collect(maps.Values(m))...) }
	return append(flatten(s.Mapping), s.Default...), flatten(s.Optional)
}

func (s *multiplexing) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		var required, optional []string
		if value := e.Header(s.Header); value != nil {
			required = s.Mapping[string(value)]
			optional = s.Optional[string(value)]
		}
		if len(required) == 0 {
			required = s.Default
		}
		route(e, required, optional)
	}
	return nil
}
