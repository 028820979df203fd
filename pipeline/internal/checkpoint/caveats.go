package checkpoint

import "slices"

// hasCaveats is a component that runs code for which the agent cannot vouch, and says what that means for its paths.
type hasCaveats interface{ Caveats() []string }

// caveats returns what the components on the path say, each text once.
func (r route) caveats() (all []string) {
	add := func(probe any) {
		component, ok := probe.(hasCaveats)
		if !ok {
			return
		}
		for _, text := range component.Caveats() {
			if !slices.Contains(all, text) {
				all = append(all, text)
			}
		}
	}
	if r.source != nil {
		add(r.source.Probe)
		for _, step := range r.source.StepsTo(r.channel.Name) {
			add(step.Probe)
		}
	}
	for _, sink := range r.group.Members {
		add(sink.Probe)
	}
	return all
}
