package cases

import (
	"fmt"
	"time"
)

// timeHints returns what may explain the failure of a case whose filters keep state. metric reads one of theirs, and
// now is where the clock started.
func timeHints(metric func(name string) int64, now time.Time, lacksOutput bool) (hints []string) {
	if lacksOutput && metric("state_timers") > 0 {
		hints = append(hints, "Timers are still pending, so a window may be open. To fire them, end the input with { close_windows = true }.")
	}
	if metric("late_events") > 0 {
		hints = append(hints, fmt.Sprintf("Some events were late, or ahead of the case's clock, which starts at now = %s. "+
			"If their times are after that, set now to the latest of them.", now.Format(time.RFC3339)))
	}
	return hints
}
