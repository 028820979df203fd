package live

import (
	"cmp"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// agentFindings words the problems that are no component's, by name.
var agentFindings = map[string]Finding{
	"config":       {Level: Warn, verdict: "A reload was rejected", Text: "A reload was rejected, so the config before it still runs."},
	"dead_letters": {Level: Bad, verdict: "Dead letters cannot be stored", Text: "Dead letters cannot be stored, which holds events back."},
	"data_dir":     {Level: Bad, verdict: "The data directory cannot be used", Text: "The data directory cannot be used."},
	"stranded":     {Level: Bad, verdict: "Events are stranded", Text: "Stored events belong to no component of the config."},
	"loss":         {Level: Bad, verdict: "Events were lost", Text: "Events were lost in the last ten minutes."},
	"state":        {Level: Bad, verdict: "A filter has lost its state", Text: "A filter has lost the state in its memory, so its results may be wrong."},
	"stall":        {Level: Bad, verdict: "Events are not moving", Text: "Events are not moving, and no component says why."},
	"monitoring":   {Level: Warn, verdict: "Monitoring is failing", Text: "Monitoring is failing."},
}

// explains reports whether a finding about a node already covers one of the agent's problems.
func (v *View) explains(problem string) bool {
	return slices.ContainsFunc(v.Nodes, func(n *Node) bool {
		return problem == "stall" && n.State == "stuck" || problem == "loss" && n.losing > 0
	})
}

// conclude adds the agent's own problems, puts the most serious findings first, and takes the verdict from there.
func (v *View) conclude(s agent.Status) {
	for _, p := range s.Problems {
		if p.Kind == status.KindAgent && !v.explains(p.Name) {
			unknown := Finding{Level: Warn, verdict: "The agent is unwell", Text: "The agent's " + p.Name + " is unwell."}
			f := cmp.Or(agentFindings[p.Name], unknown)
			f.Key = p.Name
			f.Cause = reason(p.Reason)
			v.Findings = append(v.Findings, f)
		}
	}
	order := []Level{Bad, Warn}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })

	switch {
	case len(v.Findings) > 0:
		v.Verdict = v.Findings[0].verdict
		v.Level = v.Findings[0].Level
	case !s.Ready:
		v.Verdict = "The agent is starting or stopping"
		v.Level = OK
	case v.Total.In > 0 || v.Total.Out > 0:
		v.Verdict = "Events are flowing"
		v.Level = OK
	default:
		v.Verdict = "No events are moving, and nothing is failing"
		v.Level = OK
	}
}
