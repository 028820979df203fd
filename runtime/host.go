package runtime

import (
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
)

// host applies on_error to the events that a filter fails, and keeps the filter's counters.
type host struct {
	*counters
	onError  string
	failures *atomic.Int64
}

func (s *sandboxed) newHost(env pipeline.Env) *host {
	return &host{
		counters: newCounters(s.allowsCounter, env),
		onError:  s.OnError,
		failures: env.Metrics.Counter("wasm_failed_events"),
	}
}

// Fail undoes the filter's work on e, and does what on_error says.
func (h *host) Fail(e pipeline.Event, reason string) {
	h.failures.Add(1)
	e.Restore()
	switch h.onError {
	case "pass":
	case "drop":
		e.Drop()
	default:
		e.Fail(reason)
	}
}
