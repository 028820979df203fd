package cases

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

const (
	// maxProbeEvents bounds the events with which one filter is examined.
	maxProbeEvents = 1000
	// probeRounds is how often a difference must recur. Chance does that in fewer than one of 10^9 tries.
	probeRounds = 16
)

const undeclaredAdvice = `The filter remembers earlier events but does not say so, and an agent would share them out among several instances.
Let the agent keep that state, through the state API of the SDK, or declare it by asking for a single instance or with stateful = true.`

// UndeclaredState adds a failure to the report if the filter keeps state in its memory without declaring any.
//
// It runs the cases' events on a new instance, again on the same one, and in reverse on another. Without state, each event
// has the same result every time, unless that depends on the clock or on random numbers. Those also make the first runs
// of different instances disagree, and state does not. So only a difference that recurs while they agree counts.
func (r *Report) UndeclaredState(ctx context.Context, host harness.Host, all []Case) error {
	for _, p := range probesOf(all) {
		found, err := p.examine(ctx, host)
		if err != nil {
			return err
		}
		if found != nil {
			in := p.inputs[found.event]
			r.Add("the filter declares the state that it keeps", in.place, []string{
				fmt.Sprintf("The %s for %s depends on the events before it:", found.name, in.event),
				"- " + found.usual, "+ " + found.other, undeclaredAdvice,
			})
			return nil
		}
	}
	return nil
}

// A probe is the events of all the cases that have the same keys.
type probe struct {
	keys   harness.Keys
	inputs []probeInput
}

type probeInput struct {
	event Event
	place string
}

func probesOf(all []Case) (probes []*probe) {
	for _, c := range all {
		if c.Refused != "" {
			continue
		}
		i := slices.IndexFunc(probes, func(p *probe) bool { return reflect.DeepEqual(p.keys, c.Keys) })
		if i < 0 {
			i = len(probes)
			probes = append(probes, &probe{keys: c.Keys})
		}
		p := probes[i]
		for _, e := range c.In {
			if e.isEvent() && len(p.inputs) < maxProbeEvents {
				p.inputs = append(p.inputs, probeInput{e, c.Place})
			}
		}
	}
	return probes
}

func (e Event) isEvent() bool { return e.Body != nil || e.NoBody || e.Headers != nil }

// examine returns a difference that only state can explain, or nil.
func (p *probe) examine(ctx context.Context, host harness.Host) (*difference, error) {
	var suspects []difference
	for round := range probeRounds {
		usual, others, err := p.round(ctx, host)
		if errors.Is(err, errDeclared) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if round == 0 {
			suspects = differences(usual, others)
		}
		suspects = slices.DeleteFunc(suspects, func(d difference) bool { return !d.recurs(usual, others) })
		if len(suspects) == 0 {
			return nil, nil
		}
	}
	return &suspects[0], nil
}

var errDeclared = errors.New("the filter declares state")

// round returns the results of a new instance, and those of the runs in which the events have other histories.
func (p *probe) round(ctx context.Context, host harness.Host) (usual results, others []results, err error) {
	filter, err := host.Open(ctx, p.keys)
	if err != nil {
		return nil, nil, err
	}
	defer filter.Close()
	if filter.DeclaresState() {
		return nil, nil, errDeclared
	}
	another, err := host.Open(ctx, p.keys)
	if err != nil {
		return nil, nil, err
	}
	defer another.Close()

	usual = p.run(ctx, filter, false)
	others = []results{p.run(ctx, filter, false), p.run(ctx, another, true)}
	return usual, others, ctx.Err()
}

// run returns the results of as many events as can be traced. A filter that cannot work has none, and fails its cases.
func (p *probe) run(ctx context.Context, filter *harness.Filter, reverse bool) results {
	b := pipeline.NewBatch()
	defer b.Release()
	eventAt := func(place int) int {
		if reverse {
			return len(p.inputs) - 1 - place
		}
		return place
	}
	for place := range p.inputs {
		p.inputs[eventAt(place)].event.AddTo(b)
	}
	var effects []admin.Effect
	if traced, err := filter.Trace(ctx, b); err == nil {
		effects = traced
	}
	all := make(results, len(p.inputs))
	for place, effect := range effects {
		all[eventAt(place)] = aspectsOf(effect)
	}
	return all
}
