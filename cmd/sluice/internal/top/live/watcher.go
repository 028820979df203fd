package live

import (
	"cmp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// window is the time over which a rate is measured: long enough to even out batches.
const window = 5 * time.Second

// Watcher makes views. The zero value is ready, for one goroutine.
type Watcher struct{ samples []sample }

type sample struct {
	time   time.Time
	counts map[counter]counts
}

// counter names counts that only grow. A component that starts again from zero is a new one.
type counter struct {
	id      string
	started int64
}

type counts struct {
	status.Account
	timed   int64
	seconds float64 // that the timed events took
}

// See takes the next status. A component's rates are zero the first time that it is seen.
func (w *Watcher) See(s agent.Status) View {
	for len(w.samples) > 1 && s.Time.Sub(w.samples[1].time) >= window {
		w.samples = w.samples[1:]
	}
	now := sample{s.Time, map[counter]counts{}}
	// since returns the earliest counts in the window, and a function from a growth since then to a rate.
	since := func(key counter, c counts) (counts, func(int64) float64) {
		now.counts[key] = c
		for _, old := range w.samples {
			if before, ok := old.counts[key]; ok && old.time.Before(s.Time) {
				return before, func(growth int64) float64 { return float64(max(growth, 0)) / s.Time.Sub(old.time).Seconds() }
			}
		}
		return c, func(int64) float64 { return 0 }
	}

	before, rate := since(counter{"", s.Started.UnixNano()}, counts{Account: s.Total})
	v := View{
		Time:     s.Time,
		Uptime:   Span(s.Time.Sub(s.Started).Truncate(time.Second)),
		Findings: []Finding{},
		Nodes:    []*Node{},
		Total: Total{
			In:          rate(s.Total.In - before.In),
			Out:         rate(s.Total.Out - before.Out),
			Read:        s.Total.In,
			Delivered:   s.Total.Out,
			Lost:        s.Total.Lost,
			DeadLetters: s.DeadLetters.Events,
		},
	}
	var oldest time.Duration
	for _, c := range s.Components {
		n := describe(c, s.Time)
		own := countsOf(c, s.Components)
		before, rate := since(counter{n.ID, c.Started.UnixNano()}, own)
		n.In = rate(own.In - before.In)
		n.Out = rate(own.Out - before.Out)
		n.DeadLettered = own.DeadLettered
		n.rejecting = rate(own.DeadLettered - before.DeadLettered)
		n.losing = rate(own.Lost - before.Lost)
		if timed := own.timed - before.timed; timed > 0 {
			n.Latency = Span(time.Duration((own.seconds - before.seconds) / float64(timed) * float64(time.Second)))
		}
		if n.waited > oldest {
			oldest = n.waited
			v.Total.Oldest = n.Oldest
		}
		v.Total.Queued += n.Queued
		v.Nodes = append(v.Nodes, n)
	}
	w.samples = append(w.samples, now)

	v.diagnose()
	v.conclude(s)
	return v
}

// countsOf leaves a step's dead letters to the step, though its source's account includes them.
func countsOf(c status.Component, all []status.Component) counts {
	own := counts{Account: c.Account, seconds: c.Latency.Seconds}
	for _, n := range c.Latency.Counts {
		own.timed += n
	}
	for _, step := range all {
		if c.Kind == pipeline.KindSource && step.Source == c.Name {
			own.DeadLettered = max(own.DeadLettered-step.DeadLettered, 0)
		}
	}
	return own
}

// describe fills in what one status tells.
func describe(c status.Component, now time.Time) *Node {
	n := &Node{
		ID: strings.TrimSuffix(string(c.Kind)+"/"+c.Name+"/"+c.Source, "/"), Kind: c.Kind, Name: c.Name, Type: c.Type,
		Source: c.Source, Channels: c.Channels, Group: c.Group, Processor: c.Processor,
		Filtered: c.Filtered, Lost: c.Lost, Queued: c.Backlog.Events,
		holding: c.Queued > 0, held: c.Held, active: c.Active, age: now.Sub(c.Started),
	}
	if c.Health != nil {
		n.Problem = cmp.Or(reason(c.Health.Error()), "no reason given")
	}
	if c.Kind == pipeline.KindChannel && !c.Shared {
		byEvents := share(int64(c.Backlog.Events), int64(c.Capacity.Events))
		byBytes := share(c.Backlog.Bytes, c.Capacity.Bytes)
		n.Fill = new(min(max(byEvents, byBytes), 1))
	}
	if c.Backlog.Events > 0 && !c.Backlog.Oldest.IsZero() {
		n.waited = now.Sub(c.Backlog.Oldest)
		n.Oldest = Span(n.waited)
	}
	for _, m := range c.Metrics {
		switch {
		case m.Value <= 0:
		case m.Name == "failed_writes":
			n.FailedWrites = m.Value
		case m.Name == "lag":
			n.Lag = Short(float64(m.Value)) + english.PluralWord(int(m.Value), " event", "")
		case m.Name == "unread_bytes":
			n.Lag = humanize.IBytes(uint64(m.Value))
		case m.Name == "waiting_files":
			n.Lag = Short(float64(m.Value)) + english.PluralWord(int(m.Value), " file", "")
		}
	}
	return n
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }
