package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// checkAccount checks the account of a process that has stopped.
func (s *simulation) checkAccount() {
	final := s.process.agent.Status()
	if !final.Total.Balanced() {
		s.violation("the total does not balance\n%s", describe(final))
	}
	for _, c := range final.Components {
		if !c.Balanced() {
			s.violation("the account of %s does not balance\n%s", c.Name, describe(final))
		}
		mayLose := c.Kind == pipeline.KindSource && s.hadOptionalChannel(owner(c.Name))
		if c.Lost != 0 && !mayLose {
			s.violation("%s lost events, which only an optional channel may\n%s", c.Name, describe(final))
		}
	}
	if final.Total.Lost > 0 && s.process.err == nil {
		s.violation("events were lost, but the agent exited with no error")
	}
	s.countedLost += int(final.Total.Lost)
}

func (w *world) hadOptionalChannel(feed string) bool {
	for _, t := range w.configs {
		if s, _ := t.sourceOf(feed); len(s.optional) > 0 {
			return true
		}
	}
	return false
}

// reportsStranded reports whether the agent's health tells of events or files that no component owns.
func (p *process) reportsStranded() bool {
	return slices.ContainsFunc(p.agent.Status().Problems, func(problem status.Problem) bool { return problem.Name == "stranded" })
}

// describe returns an agent's accounts and problems, for a report of a failure.
func describe(agent status.Agent) string {
	var text strings.Builder
	fmt.Fprintf(&text, "total %+v\n", agent.Total)
	for _, c := range agent.Components {
		fmt.Fprintf(&text, "%s %+v\n", c.Name, c.Account)
	}
	for _, problem := range agent.Problems {
		fmt.Fprintf(&text, "%s: %s\n", problem.Name, problem.Reason)
	}
	return text.String()
}
