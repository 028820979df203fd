package runtime

import (
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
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

// FailTimer does what on_error says with a timer whose work has been undone. There is no event to pass, so a timer that
// does not become a dead letter is only counted.
func (h *host) FailTimer(run *state.Run, reason string) {
	h.failures.Add(1)
	if h.onError == "dead_letter" {
		run.FailTimer(reason)
	}
}
