// Package null discards events.
package null

import (
	"context"
	_ "embed"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "null".
var Sink = pipeline.DefineSink[sink]("null", sample)

type sink struct{}

func (*sink) Write(context.Context, *pipeline.Batch) error { return nil }
