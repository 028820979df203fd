package admin

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/standalone"
)

type (
	// Filter runs an interceptor or selector on a batch, as the agent does.
	Filter = batches.Filter
	// Standalone is a [Filter] with the state that an agent would keep for it.
	Standalone = standalone.Filter
	// Result is what a filter did to a batch.
	Result = batches.Result
	// Effect is what a filter did to one event.
	Effect = batches.Effect
	// Snapshot is a copy of an event that outlives its batch.
	Snapshot = batches.Snapshot
)

// NewStandalone gives a filter an empty state, which counts in metrics.
func NewStandalone(filter Filter, metrics *pipeline.Metrics) *Standalone {
	return standalone.New(filter, metrics)
}

// SnapshotOf copies an event.
func SnapshotOf(e pipeline.Event) Snapshot { return batches.SnapshotOf(e) }

// SetChannels names the channels that b's events can be routed to.
func SetChannels(b *pipeline.Batch, names []string) { batches.SetChannels(b, names) }
