//go:build integration

package migration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/test/servers"
)

var byState = post(
	event{headers{"state": "CZ"}, "mapped"}, event{headers{"state": "US"}, "mapped twice"}, event{headers{"state": "eu.west"}, "dotted"},
	event{headers{"state": "cz"}, "other case"}, event{headers{"state": "NZ"}, "only optional"}, event{headers{"state": ""}, "blank"}, event{Body: "missing"},
)

var six = postBodies("1", "2", "3", "4", "5", "6")

// balancer returns the type of the load-balancing selector. Flume 1.11 rejects both its alias and its class, by a slip
// in how it checks a config, so it gets an empty subclass.
func (a *agent) balancer() string {
	if a.name == "sluice" {
		return "load_balancing"
	}
	jars, err := servers.FlumeClassPath(a.t.Context(), nil)
	must(a.t, err)
	a.Append(a.t, "Balancer.java", "public class Balancer extends org.apache.flume.channel.LoadBalancingChannelSelector {}")
	if output, err := exec.Command("javac", "-proc:none", "-cp", jars, filepath.Join(a.Dir, "Balancer.java")).CombinedOutput(); err != nil {
		a.t.Fatalf("javac: %v\n%s", err, output)
	}
	return "Balancer"
}

// group puts the flow's sink in a group with an Avro sink that nothing listens for.
func group(processor string) string {
	return `a1.sinks.@other.type = avro
		a1.sinks.@other.channel = @0
		a1.sinks.@other.hostname = 127.0.0.1
		a1.sinks.@other.port = ${sys:@closed}
		a1.sinkgroups.@.sinks = @other @0
		a1.sinkgroups.@.processor.type = ` + processor
}

// shares leaves out which channel got which share: in Flume their order is that of a hash set.
func shares(a *agent, f flow) (lines []string) {
	for _, lane := range f.lanes() {
		events := a.eventsIn("out/" + lane)
		for _, event := range events {
			lines = append(lines, fmt.Sprintf("%s, one of %d", event, len(events)))
		}
	}
	slices.Sort(lines)
	return lines
}

var routingFlows = []flow{
	{name: "replicating", channels: 3, source: "selector.optional = @2", send: postBodies("a", "b"), arrivals: 6},
	{name: "multiplexing", channels: 4, send: byState, arrivals: 10, source: `
		selector.type = MULTIPLEXING
		selector.header = state
		selector.mapping.CZ = @0
		selector.mapping.US = @0 @1
		selector.mapping.eu.west = @1
		selector.optional.CZ = @0 @3
		selector.optional.NZ = @3
		selector.default = @2`},
	{name: "unrouted", channels: 2, send: byState, arrivals: 2, source: `
		selector.type = org.apache.flume.channel.MultiplexingChannelSelector
		selector.header = state
		selector.mapping.CZ = @0
		selector.optional.NZ = @1`},
	{
		name: "extract_and_route", channels: 2, send: logLines, arrivals: 5,
		source: chain(extractors("(ERROR)")...) + "selector.type = multiplexing\nselector.header = p00\nselector.mapping.ERROR = @1\nselector.default = @0",
	},
	{name: "load_balancing", channels: 3, source: "selector.type = ${sys:balancer}", send: six, read: shares, arrivals: 6},
	{
		name: "random", channels: 2, source: "selector.policy = random\nselector.type = ${sys:balancer}", send: six, arrivals: 6,
		read: func(a *agent, _ flow) []string {
			return slices.Sorted(slices.Values(append(a.eventsIn("out/random0"), a.eventsIn("out/random1")...)))
		},
	},
	{name: "failover", extra: group("failover\na1.sinkgroups.@.processor.priority.@other = 10"), send: six, arrivals: 6},
	{name: "load_balance", extra: group("load_balance\na1.sinkgroups.@.processor.backoff = true"), send: six, arrivals: 6},
}
