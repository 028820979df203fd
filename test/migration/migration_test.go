//go:build integration

package migration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

const patience = time.Minute

// flow is one source, with its channels and their sinks. All flows share one config file, so that one JVM runs them.
// In their properties "@" is the flow's name, and its channels and sinks are @0, @1 and so on.
type flow struct {
	name string
	// source and sink hold properties, less the component's prefix. They add to those of an HTTP source, and of a
	// sink that writes whole events to out/. A type replaces those.
	source, sink string
	// channels is how many the source has, if more than one.
	channels int
	// extra holds whole lines.
	extra string

	// files are in the agent's directory before it starts.
	files map[string]string
	// send gives the source its input, and returns the replies.
	send func(a *agent, addr string) []string
	// read returns what has arrived so far. By default that is the events in out/.
	read func(a *agent, f flow) []string
	// arrivals is how many lines read returns in the end.
	arrivals int
	// differs is set where the two are meant to differ.
	differs *difference
}

// difference holds the replies and arrivals of each, and the words with which docs/migration.md lists it.
type difference struct {
	listed        string
	flume, sluice []string
}

const (
	httpSource = "type = http\nbind = 127.0.0.1\nport = ${sys:@}\n"
	eventSink  = "type = file_roll\nsink.directory = out/#\nsink.rollInterval = 0\nsink.serializer = avro_event\n"
	channel    = "type = memory\ncapacity = 1000\ntransactionCapacity = 1000\nkeep-alive = 1\n"
)

func (f flow) lanes() (names []string) {
	for i := range max(f.channels, 1) {
		names = append(names, fmt.Sprint(f.name, i))
	}
	return names
}

func configFor(flows []flow) string {
	var text strings.Builder
	var sources, lanes, groups []string
	for _, f := range flows {
		add := func(prefix, usual, own string) {
			if !strings.HasPrefix(strings.TrimSpace(own), "type") {
				own = usual + own
			}
			for _, line := range binary.Lines(own) {
				if line = strings.TrimSpace(line); line != "" {
					fmt.Fprintln(&text, prefix+strings.ReplaceAll(line, "@", f.name))
				}
			}
		}
		add("a1.sources."+f.name+".", httpSource, f.source+"\nchannels = "+strings.Join(f.lanes(), " "))
		for _, lane := range f.lanes() {
			add("a1.channels."+lane+".", channel, "")
			add("a1.sinks."+lane+".", strings.ReplaceAll(eventSink, "#", lane), f.sink+"\nchannel = "+lane)
		}
		add("", "", f.extra)
		sources = append(sources, f.name)
		lanes = append(lanes, f.lanes()...)
		if strings.Contains(f.extra, "sinkgroups") {
			groups = append(groups, f.name)
		}
	}
	sinks := slices.Clone(lanes)
	for _, group := range groups {
		sinks = append(sinks, group+"other")
	}
	for _, list := range []struct {
		key   string
		names []string
	}{{"sources", sources}, {"channels", lanes}, {"sinks", sinks}, {"sinkgroups", groups}} {
		fmt.Fprintf(&text, "a1.%s = %s\n", list.key, strings.Join(list.names, " "))
	}
	return text.String()
}

func TestSameAsFlume(t *testing.T) {
	binary.Path(t)
	w := newWorld(t)
	flows := slices.Concat(sourceFlows, interceptorFlows, routingFlows, sinkFlows, kafkaFlows, hdfsFlows)
	agents := []*agent{w.start("flume", flows), w.start("sluice", flows)}
	for _, a := range agents {
		for _, f := range flows {
			if f.send != nil {
				a.replies[f.name] = f.send(a, a.addr(f.name))
			}
		}
	}
	giveUp := time.Now().Add(patience) // then the comparison shows what is missing
	for _, a := range agents {
		for _, f := range flows {
			a.Until("it has delivered "+f.name, func() bool { return len(a.arrived(f)) >= f.expected(a) || time.Now().After(giveUp) })
		}
	}
	for _, a := range agents {
		a.Stop() // whatever arrives too many does so by now
	}

	manual := binary.Shell{}.Read(t, binary.Checkout("docs/migration.md"))
	for _, f := range flows {
		flume := agents[0].outcome(f)
		sluice := agents[1].outcome(f)
		t.Run(f.name, func(t *testing.T) {
			if f.differs == nil {
				same(t, "Sluice", sluice, "Flume", flume)
				if got := len(flume) - len(agents[0].replies[f.name]); got != f.arrivals {
					t.Errorf("%d arrivals, want %d", got, f.arrivals)
				}
				return
			}
			same(t, "Flume", flume, "want", f.differs.flume)
			same(t, "Sluice", sluice, "want", f.differs.sluice)
			if n := strings.Count(manual, f.differs.listed); n != 1 {
				t.Errorf("docs/migration.md says %q %d times, want once", f.differs.listed, n)
			}
		})
	}
	t.Run("hadoop_reads_the_same", func(t *testing.T) { compareContainers(t, w.hdfs) })
}

func (f flow) expected(a *agent) int {
	if f.differs == nil {
		return f.arrivals
	}
	return len(map[string][]string{"flume": f.differs.flume, "sluice": f.differs.sluice}[a.name]) - len(a.replies[f.name])
}

func same(t *testing.T, who string, got []string, other string, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\n%s:\n%s", who, cmp.Or(strings.Join(got, "\n"), "nothing"), other, cmp.Or(strings.Join(want, "\n"), "nothing"))
	}
}

func freePort(t *testing.T) int {
	port, err := servers.FreePort()
	must(t, err)
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
