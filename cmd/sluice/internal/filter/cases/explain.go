package cases

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Explain returns lines that show each event after each step. They may hold events' text as it is.
func (o Outcome) Explain() (lines []string) {
	for _, step := range o.run.Steps {
		margin := "  "
		if step.Kind == pipeline.KindSource {
			margin = ""
		}
		for _, text := range describeStep(step) {
			lines = append(lines, fmt.Sprintf("%s%s %s: %s", margin, step.Kind, step.Name, text))
		}
	}
	return lines
}

func describeStep(step admin.Step) (texts []string) {
	switch {
	case step.Record != nil:
		return []string{showRecord(*step.Record)}
	case step.Note != "":
		return []string{step.Note}
	case step.Kind == pipeline.KindSource:
		return []string{showSnapshot(step.Effects[0].In)}
	}
	for _, effect := range step.Effects {
		for _, emitted := range effect.Before {
			texts = append(texts, "a timer emits "+showSnapshot(emitted))
		}
		if effect.Dropped && len(effect.Out) == 0 {
			texts = append(texts, "dropped")
		}
		for _, out := range effect.Out {
			text := showSnapshot(out)
			if len(effect.Out) == 1 && !effect.Dropped && text == showSnapshot(effect.In) {
				text = "unchanged"
			}
			texts = append(texts, text)
		}
	}
	return texts
}

func showSnapshot(s admin.Snapshot) string { return eventOf(withoutAgentHeaders(s)).String() }

// withoutAgentHeaders leaves out the headers that the agent keeps for itself.
func withoutAgentHeaders(s admin.Snapshot) admin.Snapshot {
	s.Headers = slices.DeleteFunc(slices.Clone(s.Headers), func(h [2][]byte) bool { return pipeline.IsAgentHeader(h[0]) })
	return s
}
