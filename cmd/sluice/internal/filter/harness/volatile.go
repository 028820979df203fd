package harness

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// DeclaresState reports whether the agent knows that the filter keeps state, in its own memory or with the host.
func (f *Filter) DeclaresState() bool {
	if state.IsKeeper(f.step.Interceptor) {
		return true
	}
	described, ok := f.step.Interceptor.(pipeline.HasTraits[pipeline.InterceptorTraits])
	return ok && described.Traits().Sequential
}
