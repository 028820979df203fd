package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	defaultSourceBatch = pipeline.Size{Events: 4096, Bytes: 256 << 10} // with its edits, it fits a core's cache
	defaultSinkBatch   = pipeline.Size{Events: 16384, Bytes: 4 << 20}
)

// connect resolves the names by which components refer to each other, and checks the whole.
func (l *loader) connect() {
	filled := map[string]bool{}
	drained := map[string]bool{}
	for _, c := range l.Channels {
		l.connectChannel(c)
	}
	for _, s := range l.Sources {
		l.connectSource(s, filled)
	}
	for _, s := range l.Sinks {
		l.connectSink(s, drained)
	}
	l.connectGroups()
	l.connectArrivals()
	l.countPaths()
	l.checkConsumerGroups(drained)
	if name := l.DeadLetters.Channel; name != "" {
		lookUp(l.deadLetters, "channel", "channel", l.Channels, []string{name}, filled)
		for _, s := range l.Sources {
			if slices.Contains(s.Channels, name) {
				l.deadLetters.reportKey("channel", "%s also puts into %q; give dead letters a channel of their own", s, name)
			}
		}
	}

	for _, c := range l.Channels {
		if !drained[c.Name] && !c.Traits.Shared {
			c.table.report(c.table.path, "nothing drains it; add a sink with channel = %q, or remove the channel", c.Name)
		} else if !drained[c.Name] && !filled[c.Name] {
			c.table.report(c.table.path, "no source or sink uses it; connect one, or remove the channel")
		}
	}
	if len(l.Sources)+len(l.Channels)+len(l.doc.mistakes) == 0 {
		l.doc.report(nil, "there is nothing to run; add [sources.NAME], [channels.NAME] and [sinks.NAME], or see `sluice init`")
	}
}

// connectArrivals tells each source which channels take [pipeline.ArrivalHeader].
func (l *loader) connectArrivals() {
	needs := map[string]pipeline.Arrival{}
	for _, s := range l.Sinks {
		needs[s.Channel] = max(needs[s.Channel], s.Traits().Arrival)
	}
	for _, s := range l.Sources {
		for _, name := range s.Channels {
			s.Arrivals = append(s.Arrivals, needs[name])
		}
	}
}

// countPaths refuses more paths from a source to a sink than `check` could print.
func (l *loader) countPaths() {
	sinks := map[string]int{}
	for _, s := range l.Sinks {
		sinks[s.Channel]++
	}
	paths := 0
	for _, s := range l.Sources {
		for _, name := range s.Channels {
			paths += sinks[name]
		}
	}
	if paths > maxPaths {
		l.doc.report(nil, "there are %d ways from a source to a sink; the limit is %d, so divide them among several agents", paths, maxPaths)
	}
}

// lookUp returns the components that a key names, and notes in used those that it names or seems to mean.
// all is in order of name.
func lookUp[T interface{ name() string }](t *table, key, kind string, all []T, names []string, used map[string]bool) (found []T) {
	listed := map[string]bool{}
	for _, name := range names {
		at, exists := slices.BinarySearchFunc(all, name, func(c T, name string) int { return cmp.Compare(c.name(), name) })
		switch {
		case name == "" && len(names) == 1, t.doc.abandoned:
		case !exists:
			var known []string
			for _, c := range all {
				known = append(known, c.name())
			}
			t.reportKey(key, "there is no %s %q; %s", kind, name, Suggest(name, known))
			used[closestName(name, known)] = true
		case listed[name]:
			t.reportKey(key, "%s %q is listed twice; list it once", kind, name)
		default:
			found = append(found, all[at])
			used[name] = true
		}
		listed[name] = true
	}
	return found
}

func (l *loader) connectChannel(c *Channel) {
	for _, step := range lookUp(c.table, "interceptors", "interceptor", l.interceptors, c.Interceptors, map[string]bool{}) {
		c.steps = append(c.steps, step.onChannel(c.Name))
	}
	if len(c.steps) > 0 && len(l.SourcesOf(c.Name)) == 0 {
		c.table.reportKey("interceptors", "they apply to what a source of this agent puts in, and no source lists this channel; remove the key")
	}
}

// onChannel returns an interceptor as a channel uses it. Its name keeps its counters and dead letters apart from those
// of its other uses.
func (s Step) onChannel(channel string) *Step {
	s.Channel = channel
	s.Name += "@" + channel
	return &s
}

func (l *loader) connectSource(s *Source, filled map[string]bool) {
	t := s.table
	channels := lookUp(t, "channels", "channel", l.Channels, s.Channels, filled)
	if len(s.Channels) > pipeline.MaxChannels {
		t.reportKey("channels", "a source can have at most %d channels", pipeline.MaxChannels)
	}
	for _, c := range channels {
		s.ChannelSteps = append(s.ChannelSteps, c.steps...)
	}
	if len(s.Interceptors)+len(s.ChannelSteps) >= MaxSteps {
		t.reportKey("interceptors", "a source can have at most %d interceptors, counting those of its channels", MaxSteps-1)
	}
	s.fit(t, defaultSourceBatch, channels)
	if t.has("ack") && s.Probe != nil && s.Traits().Recovery != pipeline.Resent {
		t.reportKey("ack", "no sender waits for a reply from a %s source; remove the key", s.Type)
	}

	s.Steps = lookUp(t, "interceptors", "interceptor", l.interceptors, s.Interceptors, map[string]bool{})
	for _, selector := range lookUp(t, "selector", "selector", l.selectors, []string{s.Selector}, map[string]bool{}) {
		s.Steps = append(s.Steps, selector)
		l.connectSelector(s, selector)
	}
}

// routes are the channels that a selector's config names.
type routes struct {
	names []string
	// optional and offered are as in [Source].
	optional, offered map[string]bool
}

func routesOf(selector *Step) routes {
	r := routes{optional: map[string]bool{}, offered: map[string]bool{}}
	named := TraitsOf[pipeline.InterceptorTraits](selector.Probe).Routes
	if named == nil {
		return r
	}
	required, optional := named()
	for _, name := range optional {
		r.optional[name] = true
		r.offered[name] = true
	}
	for _, name := range required {
		r.optional[name] = false
	}
	r.names = slices.Sorted(maps.Keys(r.optional))
	return r
}

func (l *loader) connectSelector(s *Source, selector *Step) {
	r := l.routes.get(selector.Name, func() routes { return routesOf(selector) })
	s.Optional = r.optional
	s.Offered = r.offered
	for _, name := range r.names {
		if s.table.state.reported["channels"] || l.doc.abandoned {
			return
		}
		if !slices.Contains(s.Channels, name) {
			selector.table.report(selector.table.path, "it routes to channel %q, which is not among the channels of %s; %s",
				name, s, Suggest(name, s.Channels))
		}
	}
}

func (l *loader) connectSink(s *Sink, drained map[string]bool) {
	t := s.table
	traits := s.Traits()
	batch := pipeline.Size{
		Events: cmp.Or(traits.Batch.Events, defaultSinkBatch.Events),
		Bytes:  cmp.Or(traits.Batch.Bytes, defaultSinkBatch.Bytes),
	}
	s.fit(t, batch, lookUp(t, "channel", "channel", l.Channels, []string{s.Channel}, drained))
	if s.Parallel > 1 && traits.Parallel <= 1 && s.Probe != nil {
		t.reportKey("parallel", "this %s sink writes one batch at a time, to keep order; remove the key", s.Type)
	}
	s.Parallel = cmp.Or(s.Parallel, traits.Parallel, 1)
}

// fit checks the batch keys against the channels, and fills in defaults that suit them.
func (b *Batching) fit(t *table, limit pipeline.Size, channels []*Channel) {
	for _, c := range channels {
		if c.Probe == nil {
			continue
		}
		most := c.Traits.Capacity
		limit = limit.Min(most)
		if b.BatchSize > most.Events {
			t.reportKey("batch_size", "%d is more than the %d events that %s holds; lower it, or raise the channel's capacity",
				b.BatchSize, most.Events, c)
		}
		if int64(b.BatchBytes) > most.Bytes {
			t.reportKey("batch_bytes", "%s is more than the %s that %s holds; lower it, or raise the channel's max_bytes",
				humanize.IBytes(uint64(b.BatchBytes)), humanize.IBytes(uint64(most.Bytes)), c)
		}
	}
	b.BatchSize = cmp.Or(b.BatchSize, limit.Events)
	b.BatchBytes = cmp.Or(b.BatchBytes, pipeline.Bytes(limit.Bytes))
}

func (l *loader) connectGroups() {
	groupOf := map[*Sink]string{}
	for _, g := range l.Groups {
		g.Members = lookUp(g.table, "sinks", "sink", l.Sinks, g.Sinks, map[string]bool{})
		for _, s := range g.Members {
			if other, ok := groupOf[s]; ok {
				g.table.reportKey("sinks", "%s is already in sink group %q; a sink can be in one", s, other)
			}
			if first := g.Members[0]; s.Channel != first.Channel {
				g.table.reportKey("sinks", "%s drains %q but %s drains %q; a group's sinks share one channel",
					first, first.Channel, s, s.Channel)
			}
			if s.table.has("max_backoff") {
				s.table.reportKey("max_backoff", "the sink is in sink group %q; set max_penalty there instead", g.Name)
			}
			groupOf[s] = g.Name
		}
		if g.Processor == "failover" && g.table.has("policy") {
			g.table.reportKey("policy", `only processor = "load_balance" has a policy; failover follows the order of sinks`)
		}
	}
	for _, s := range l.Sinks {
		if _, grouped := groupOf[s]; !grouped {
			l.Groups = append(l.Groups, &Group{Processor: "failover", MaxPenalty: s.MaxBackoff, Members: []*Sink{s}})
		}
	}
}
