package flow

// A hold shows a batch that a filter cannot work on to the taps. The zero value shows nothing.
type hold struct {
	releases []func()
}

// begin shows the job's batch at the filter, unless it is shown already. At the first filter, the batch is still as
// the source read it, so the source's taps get it too.
func (h *hold) begin(f *Flow, j *job, s *Filter) {
	if h.releases != nil {
		return
	}
	h.releases = append(h.releases, s.Tap.Hold(j.batch, f.Name))
	if s == j.filters[0] {
		h.releases = append(h.releases, f.Tap.Hold(j.batch, ""))
	}
}

func (h *hold) end() {
	for _, release := range h.releases {
		release()
	}
}
