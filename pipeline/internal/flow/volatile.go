package flow

import "fmt"

// stateLosses is the counter of the times that a filter has lost the state in its memory. The filter adds to it.
const stateLosses = "state_losses"

// noteStateLosses tells the agent if a filter's counter has risen since the last call.
func (f *Flow) noteStateLosses(s *Filter) {
	if s.losses == nil || f.stateLost == nil {
		return
	}
	losses := s.losses.Load()
	if s.notedLosses.Swap(losses) != losses {
		f.stateLost(fmt.Sprintf("%s %q", s.Kind, s.Name))
	}
}

// noteFailedLastTick counts the loss of what a filter would have emitted, unless the filter has counted it already.
func (s *Filter) noteFailedLastTick() {
	if s.losses != nil && s.losses.Load() == s.notedLosses.Load() {
		s.losses.Add(1)
	}
}
