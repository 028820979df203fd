package live

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// fullAt is the fill at which a source may already be waiting, since one put can need a quarter of a channel.
	fullAt = 0.75
	// lateAfter is the age of the oldest event at which a channel that still moves is behind.
	lateAfter = time.Minute
)

// diagnose gives each node its state, and adds the findings.
func (v *View) diagnose() {
	for _, n := range v.Nodes {
		n.State, n.Level = n.ownState()
	}
	explained := map[*Node]bool{}
	for _, channel := range v.where(func(n *Node) bool { return n.Kind == pipeline.KindChannel }) {
		for _, n := range v.diagnoseChannel(channel) {
			explained[n] = true
		}
	}
	for _, n := range v.Nodes {
		if n.Problem != "" && !explained[n] {
			v.diagnoseFailure(n)
		}
		if n.losing > 0 {
			n.State = "losing"
			n.Level = Bad
			v.add(n, "losing", Finding{Level: Bad, verdict: "Events are being lost",
				Text: fmt.Sprintf("%s is losing events, %s a second. The log says why.", n.title(), Short(n.losing))})
		}
		if n.rejecting > 0 {
			if n.Level == OK || n.Level == Quiet {
				n.State = "rejecting"
				n.Level = Warn
			}
			v.add(n, "rejecting", Finding{Level: Warn, verdict: "Some events are being dead-lettered",
				Text: fmt.Sprintf("%s is dead-lettering events, %s a second. To see why, run: sluice dlq list",
					n.title(), Short(n.rejecting))})
		}
	}
}

// ownState is what can be said of a node without looking at its neighbours.
func (n *Node) ownState() (string, Level) {
	switch {
	case n.held:
		return "held back", Bad
	case n.Problem != "":
		return "failing", Bad
	case n.Processor == "failover" && n.active:
		return "active", OK
	case n.Processor == "failover":
		return "standby", Quiet
	case n.In > 0 || n.Out > 0:
		return "flowing", OK
	}
	return "idle", Quiet
}

// diagnoseChannel traces a backlog to the sinks that cause it and the sources that suffer it. It returns the nodes
// whose problems it has explained.
func (v *View) diagnoseChannel(channel *Node) (explained []*Node) {
	sinks := v.around(pipeline.KindSink, channel.Name)
	if len(sinks) == 0 || channel.Queued == 0 {
		return nil
	}
	allFail := !slices.ContainsFunc(sinks, func(n *Node) bool { return n.Problem == "" })
	backlog := humanize.Comma(int64(channel.Queued)) + " " + english.PluralWord(channel.Queued, "event", "")

	var state string
	var f Finding
	switch {
	case allFail || channel.Out == 0 && min(channel.waited, channel.age) >= window:
		var causes, errors []string
		for _, sink := range sinks {
			if sink.Problem == "" {
				sink.State = "stalled"
				sink.Level = Bad
			} else if !slices.Contains(errors, sink.Problem) {
				errors = append(errors, sink.Problem)
			}
			causes = append(causes, fmt.Sprintf("sink %s is %s", sink.Name, sink.State))
			explained = append(explained, sink)
			if sink.Problem == "" && sink.Processor == "failover" { // those after it have not been tried
				break
			}
		}
		state = "stuck"
		f = Finding{Level: Bad, verdict: "Events are stuck in channel " + channel.Name, Cause: strings.Join(errors, "; "),
			Text: fmt.Sprintf("%s is stuck with %s, because %s.", channel.title(), backlog, english.WordSeries(causes, "and"))}
	case channel.Fill != nil && *channel.Fill >= fullAt:
		state = "backed up"
		f = Finding{Level: Warn, verdict: channel.title() + " is backed up",
			Text: fmt.Sprintf("%s is %d%% full with %s, and its sinks take %s a second.",
				channel.title(), int(*channel.Fill*100), backlog, Short(channel.Out))}
	case channel.waited >= lateAfter:
		state = "behind"
		f = Finding{Level: Warn, verdict: channel.title() + " is behind",
			Text: fmt.Sprintf("%s is %s behind with %s, and its sinks take %s a second.",
				channel.title(), channel.Oldest, backlog, Short(channel.Out))}
	default:
		return nil
	}

	if channel.Problem == "" {
		channel.State = state
		channel.Level = f.Level
	}
	var held []string
	for _, source := range v.around(pipeline.KindSource, channel.Name) {
		if source.Problem == "" && source.holding && source.Out == 0 {
			source.State = "held back"
			source.Level = Warn
			held = append(held, source.Name)
		}
	}
	if len(held) > 0 {
		f.Text += fmt.Sprintf(" It holds back %s %s.", english.PluralWord(len(held), "source", ""), english.WordSeries(held, "and"))
	}
	v.add(channel, "backlog", f)
	return explained
}

// diagnoseFailure reports a node's own problem. That is less serious for a sink if others do its work.
func (v *View) diagnoseFailure(n *Node) {
	f := Finding{Level: Bad, verdict: n.title() + " is failing", Cause: n.Problem}
	if n.held {
		f.verdict = n.title() + " is held back by its dead letters"
	}
	f.Text = f.verdict + "."
	if n.Kind == pipeline.KindSink {
		var others []string
		for _, sink := range v.around(pipeline.KindSink, n.Channels...) {
			if sink.Problem == "" && (sink.active || sink.Out > 0) {
				others = append(others, sink.Name)
			}
		}
		if len(others) > 0 {
			f.Level = Warn
			f.Text = fmt.Sprintf("%s. Its events go to %s.", f.verdict, english.WordSeries(others, "and"))
		}
	}
	v.add(n, "failing", f)
}

func (v *View) add(n *Node, what string, f Finding) {
	f.Key = n.ID + " " + what
	v.Findings = append(v.Findings, f)
}

func (v *View) where(match func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(v.Nodes), func(n *Node) bool { return !match(n) })
}

// around returns the sources or the sinks of these channels.
func (v *View) around(kind pipeline.Kind, channels ...string) []*Node {
	return v.where(func(n *Node) bool {
		return n.Kind == kind && slices.ContainsFunc(n.Channels, func(name string) bool { return slices.Contains(channels, name) })
	})
}

// title names a node at the start of a sentence.
func (n *Node) title() string {
	title := capital(string(n.Kind)) + " " + n.Name
	if n.Source != "" {
		title += " of source " + n.Source
	}
	return title
}

func capital(text string) string {
	return strings.ToUpper(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}
