package translate

import (
	"cmp"
	"slices"
	"time"
)

// wiring is what the translation of other components needs to know about a component.
type wiring struct {
	// shared marks a channel that other programs fill and drain too.
	shared bool
	// oneLine marks a source whose bodies hold no line break.
	oneLine bool
	// brokers and topicHeader are those of a Kafka source. The header is empty once an interceptor has dealt with it.
	brokers     []string
	topicHeader string
	// routes holds a source's selector, if that names channels.
	routes *routes
}

func source(c *component) {
	c.Set("type", "")
	if !c.attach("channels", c.words("channels")) {
		return
	}
	c.Set("channels", nil) // connect fills it in
	c.translate(sourceTypes)
	if c.text("type", "") == "" {
		return
	}
	if c.Get("type") != "java" {
		c.ignoreTuning("batchSize", "backoffSleepIncrement", "maxBackoffSleep")
	}
	interceptors(c)
	selector(c)
}

func sink(c *component) {
	c.Set("type", "")
	if name := c.text("channel", ""); c.attach("channel", []string{name}) {
		c.Set("channel", name)
		c.translate(sinkTypes)
	}
}

// attach finds a component's channels, and reports whether it has any.
func (c *component) attach(key string, names []string) bool {
	if c.required(key) == "" {
		c.useAll()
		return false
	}
	var missing []string
	for _, name := range distinct(names) {
		if channel := find(kept(c.channels), name); channel != nil {
			c.attached = append(c.attached, channel)
		} else {
			missing = append(missing, name)
		}
	}
	hint := listHint(c.text(key, ""))
	if c.attached == nil {
		c.leaveOut(key, "the agent has no channel %q%s", c.text(key, ""), hint)
		c.useAll()
	} else if missing != nil {
		c.warn(key, "it goes on without %q, which the agent lacks%s", missing, hint)
	}
	return c.attached != nil
}

func users(all []*component, channel *component) []*component {
	return slices.DeleteFunc(slices.Clone(all), func(c *component) bool { return !slices.Contains(c.attached, channel) })
}

// connect leaves out the channels that lead nowhere, which in Flume would fill up and then block their sources.
func (t *translation) connect() {
	for _, channel := range kept(t.channels) {
		hasSource := len(users(kept(t.sources), channel)) > 0
		drained := len(users(kept(t.sinks), channel)) > 0
		switch {
		case drained || hasSource && channel.shared:
			continue
		case hasSource:
			channel.warn("type", "no sink drains it, so it is left out")
		default:
			channel.warn("type", "nothing uses it, so it is left out")
		}
		channel.leftOut = true
	}
	for _, c := range kept(t.sources) {
		c.connectSource()
	}
	shared := slices.ContainsFunc(kept(t.channels), func(c *component) bool { return c.shared })
	if len(kept(t.sources)) == 0 && !shared && !t.refused() {
		t.report(Refusal, t.file, "agent %q is left with no source that reaches a sink, so Flume would deliver nothing either", t.Agent)
	}
}

func (c *component) connectSource() {
	var names []string
	for _, channel := range kept(c.attached) {
		names = append(names, channel.name)
	}
	if names == nil {
		c.warn("channels", "none of its channels has a sink, so it is left out")
		c.leftOut = true
		return
	}
	// Running without the broken sink would acknowledge events that were meant for it.
	for _, channel := range c.attached {
		if broken := users(c.sinks, channel); channel.leftOut && len(broken) > 0 {
			c.refuse("channels", "Flume would block it once %s is full, because %s is left out; correct that, or remove the channel",
				channel, broken[0])
		}
	}
	c.Set("channels", names)
	c.routes.write(names)
	c.splitPorts()
}

func sinkGroup(c *component) {
	var members []*component
	for _, name := range distinct(c.words("sinks")) {
		if member := find(kept(c.sinks), name); member != nil {
			members = append(members, member)
		} else {
			c.warn("sinks", "it goes on without the sink %q, which the agent lacks%s", name, listHint(name))
		}
	}
	switch processor := c.text("processor.type", "default"); {
	case isType(processor, "failover", "sink.FailoverSinkProcessor"):
		failover(c, members)
	case isType(processor, "load_balance", "sink.LoadBalancingSinkProcessor"):
		c.Set("processor", "load_balance")
		c.Set("sinks", namesOf(members))
		c.Set("policy", c.policy("processor.selector"))
		c.Set("max_penalty", max(c.duration("processor.selector.maxTimeOut", 30000, time.Millisecond), time.Millisecond))
		c.ignoreTuning("processor.backoff")
	case isType(processor, "default", "sink.DefaultSinkProcessor"):
		c.leftOut = true
		if len(members) > 1 {
			c.warn("sinks", "it has no processor.type, so each sink works by itself")
		}
	default:
		c.refuse("processor.type", "the processor %q is not supported; use failover or load_balance", processor)
		c.useAll()
	}
	if slices.ContainsFunc(members, func(m *component) bool { return m.attached[0] != members[0].attached[0] }) {
		c.warn("sinks", "its sinks drain different channels, so each works by itself")
		c.leftOut = true
	}
	c.leftOut = c.leftOut || len(members) == 0
}

func failover(c *component, members []*component) {
	priorities := map[*component]int{}
	next := 0
	for _, m := range members {
		next--
		priorities[m] = c.integer("processor.priority."+m.name, next)
	}
	slices.SortStableFunc(members, func(a, b *component) int { return cmp.Compare(priorities[b], priorities[a]) })
	c.Set("processor", "failover")
	c.Set("sinks", namesOf(members))
	c.Set("max_penalty", max(c.duration("processor.maxpenalty", 30000, time.Millisecond), time.Millisecond))
}

// policy reads how to spread events or batches.
func (s *scope) policy(key string) string {
	if isClass(s.text(key, "")) {
		s.needClass(key, "use round_robin or random")
		return ""
	}
	return s.choice(key, "round_robin", "random")
}

func namesOf(all []*component) (names []string) {
	for _, c := range all {
		names = append(names, c.name)
	}
	return names
}
