package stage

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
)

// WithoutArrival returns b, or a view of it in which no event has [pipeline.ArrivalHeader] or [pipeline.StaleTimeHeader].
func WithoutArrival(b *pipeline.Batch) *pipeline.Batch {
	for i := range b.Len() {
		e := b.At(i)
		if i > 0 && e.SharesHeaders(b.At(i-1)) || e.Header(pipeline.ArrivalHeader) == nil && e.Header(pipeline.StaleTimeHeader) == nil {
			continue
		}
		view := batches.View(b, func(pipeline.Event) bool { return true })
		EditHeaders(view, func(e pipeline.Event) {
			e.RemoveHeader(pipeline.ArrivalHeader)
			e.RemoveHeader(pipeline.StaleTimeHeader)
		})
		return view
	}
	return b
}

// EditHeaders calls edit once for each run of events that share their headers, and lets them share the result.
func EditHeaders(b *pipeline.Batch, edit func(pipeline.Event)) {
	for start := 0; start < b.Len(); {
		first := b.At(start)
		end := start + 1
		for end < b.Len() && b.At(end).SharesHeaders(first) {
			end++
		}
		edit(first)
		for i := start + 1; i < end; i++ {
			b.At(i).CopyHeaders(first)
		}
		start = end
	}
}
