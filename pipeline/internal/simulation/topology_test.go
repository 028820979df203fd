package simulation

import (
	"slices"
	"strings"
	"time"
)

// topology is what a config says.
//
// Feeds and destinations stand for the world outside the agent, so they outlast a rename. The name of every component
// starts with the one that it belongs to, as in "feed1_source2" and "dest3_sink4".
type topology struct {
	shutdownTimeout time.Duration
	// deadLetterBytes is the size of the store, or 0 for the default.
	deadLetterBytes int
	sources         []sourceConfig
	destinations    []destinationConfig
}

type sourceConfig struct {
	name, kind, ack string
	batchSize       int
	interceptors    []interceptorConfig
	// required and optional name destinations.
	required, optional []string
}

type interceptorConfig struct {
	name string
	// dropEvery and emitEvery choose the events whose number they divide. With 0 they choose none.
	dropEvery, emitEvery int
	tick                 time.Duration
	cannotOpen           bool
	// stateLimit makes it a keeper, which has none of the other keys. It is never reached.
	stateLimit string
}

func (c interceptorConfig) isKeeper() bool { return c.stateLimit != "" }

// destinationConfig is a channel with its sinks.
type destinationConfig struct {
	channel, kind string
	capacity      int
	// processor is that of the sinks' group, or "" if they are in none.
	processor string
	sinks     []sinkConfig
}

type sinkConfig struct {
	name, kind          string
	batchSize, parallel int
	commitEvery         int
}

// owner returns the feed or the destination that a component or an event belongs to.
func owner(name string) string {
	prefix, _, _ := strings.Cut(name, "_")
	return prefix
}

func (c destinationConfig) name() string { return owner(c.channel) }

func (t topology) sourceOf(feed string) (_ sourceConfig, found bool) {
	for _, s := range t.sources {
		if owner(s.name) == feed {
			return s, true
		}
	}
	return sourceConfig{}, false
}

func (t topology) destination(name string) (_ destinationConfig, found bool) {
	for _, d := range t.destinations {
		if d.name() == name {
			return d, true
		}
	}
	return destinationConfig{}, false
}

func (t topology) clone() topology {
	t.sources = slices.Clone(t.sources)
	for i := range t.sources {
		s := &t.sources[i]
		s.interceptors = slices.Clone(s.interceptors)
		s.required = slices.Clone(s.required)
		s.optional = slices.Clone(s.optional)
	}
	t.destinations = slices.Clone(t.destinations)
	for i := range t.destinations {
		t.destinations[i].sinks = slices.Clone(t.destinations[i].sinks)
	}
	return t
}

func drawTopology(d *dice) topology {
	t := topology{shutdownTimeout: pick(d, 200*time.Millisecond, 2*time.Second), deadLetterBytes: pick(d, 0, 0, 0, 2048)}
	for range 1 + d.IntN(3) {
		t.destinations = append(t.destinations, drawDestination(d))
	}
	for range 1 + d.IntN(3) {
		t.sources = append(t.sources, drawSource(d, t.destinations))
	}
	return t
}

func drawSource(d *dice, destinations []destinationConfig) sourceConfig {
	feed := d.name("feed")
	s := sourceConfig{
		name:      d.name(feed + "_source"),
		kind:      pickOrFirst(d, "bookmarked", "rewound", "sending", "submitting"),
		batchSize: 1 + d.IntN(4),
	}
	if s.kind == "submitting" {
		s.ack = pick(d, "safe", "safe", "committed", "delivered")
	}
	for range d.IntN(3) {
		s.interceptors = append(s.interceptors, drawInterceptor(d, d.name(feed+"_filter")))
	}
	s.drawRoutes(d, destinations)
	return s
}

func (s *sourceConfig) drawRoutes(d *dice, destinations []destinationConfig) {
	main := pick(d, destinations...).name()
	s.required = []string{main}
	s.optional = nil
	for _, other := range destinations {
		switch {
		case other.name() == main:
		case pickOrFirst(d, false, false, true):
			s.required = append(s.required, other.name())
		case d.oneIn(3):
			s.optional = append(s.optional, other.name())
		}
	}
}

func drawInterceptor(d *dice, name string) interceptorConfig {
	if d.oneIn(3) {
		return interceptorConfig{name: name, stateLimit: pick(d, "1MiB", "2MiB")}
	}
	return interceptorConfig{
		name:      name,
		dropEvery: pick(d, 0, 7, 11),
		emitEvery: pick(d, 0, 2, 5),
		tick:      pickOrFirst(d, 0, 0, 0, 900*time.Millisecond),
	}
}

func drawDestination(d *dice) destinationConfig {
	name := d.name("dest")
	c := destinationConfig{channel: d.name(name + "_channel"), kind: drawChannelKind(d), capacity: drawCapacity(d)}
	c.sinks = []sinkConfig{drawSink(d, d.name(name+"_sink"))}
	if pickOrFirst(d, false, true) {
		c.addSink(d)
	}
	return c
}

func drawChannelKind(d *dice) string { return pickOrFirst(d, "file", "memory", "spillable") }
func drawCapacity(d *dice) int       { return pick(d, 4, 10, 40) }

func (c *destinationConfig) addSink(d *dice) {
	c.sinks = append(c.sinks, drawSink(d, d.name(c.name()+"_sink")))
	c.processor = pick(d, "failover", "failover", "load_balance", "")
}

func drawSink(d *dice, name string) sinkConfig {
	s := sinkConfig{name: name, kind: pickOrFirst(d, "committing", "plain", "plain"), batchSize: 1 + d.IntN(4), parallel: 1}
	if s.kind == "committing" {
		s.commitEvery = pick(d, 1, 3, 100)
	} else if d.oneIn(3) {
		s.parallel = 3
	}
	return s
}
