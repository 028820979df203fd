// Package selectors holds the built-in selector types.
package selectors

import (
	"context"
	_ "embed"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed replicating.toml
var replicatingSample string

// Replicating is the selector type "replicating": every channel gets every event.
var Replicating = pipeline.DefineSelector[replicating]("replicating", replicatingSample)

type replicating struct {
	Optional []string `toml:"optional"`
}

func (s *replicating) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Routes: s.routes}
}

func (s *replicating) routes() (required, optional []string) { return nil, s.Optional }

func (s *replicating) Intercept(_ context.Context, b *pipeline.Batch) error {
	required := slices.DeleteFunc(slices.Clone(b.Channels()), func(name string) bool { return slices.Contains(s.Optional, name) })
	for e := range b.All() {
		route(e, required, s.Optional)
	}
	return nil
}

func route(e pipeline.Event, required, optional []string) {
	for _, name := range required {
		e.Route(name)
	}
	for _, name := range optional {
		e.RouteOptional(name)
	}
}
