package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// sinkTimeout is the deadline of every sink's write.
const sinkTimeout = 500 * time.Millisecond

// config is the text of a config file, with one line for each table.
type config struct{ strings.Builder }

// table adds a table, given its keys and values in turn.
func (c *config) table(name string, pairs ...any) {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, fmt.Sprintf("%s = %s", pair[0], tomlValue(pair[1])))
	}
	fmt.Fprintf(c, "%s = { %s }\n", name, strings.Join(entries, ", "))
}

func tomlValue(value any) string {
	switch value := value.(type) {
	case string, time.Duration:
		return fmt.Sprintf("%q", value)
	case []string:
		return strings.ReplaceAll(fmt.Sprintf("%q", value), " ", ", ")
	}
	return fmt.Sprint(value)
}

func (t topology) toml() string {
	var c config
	c.table("agent", "shutdown_timeout", t.shutdownTimeout)
	if t.deadLetterBytes > 0 {
		c.table("dead_letters", "max_bytes", fmt.Sprint(t.deadLetterBytes, "B"))
	}
	for _, s := range t.sources {
		c.source(s, t.channelsOf(s.required), t.channelsOf(s.optional))
	}
	for _, d := range t.destinations {
		c.destination(d)
	}
	return c.String()
}

func (t topology) channelsOf(destinations []string) (channels []string) {
	for _, name := range destinations {
		d, _ := t.destination(name)
		channels = append(channels, d.channel)
	}
	return channels
}

func (c *config) source(s sourceConfig, required, optional []string) {
	feed := owner(s.name)
	keys := []any{"type", s.kind, "feed", feed, "batch_size", s.batchSize, "channels", slices.Concat(required, optional)}
	if s.ack != "" {
		keys = append(keys, "ack", s.ack)
	}
	if optional != nil {
		keys = append(keys, "selector", feed+"_selector")
		c.table("selectors."+feed+"_selector", "type", "replicating", "optional", optional)
	}
	var chain []string
	for _, i := range s.interceptors {
		chain = append(chain, i.name)
		c.interceptor(i)
	}
	c.table("sources."+s.name, append(keys, "interceptors", chain)...)
}

func (c *config) interceptor(i interceptorConfig) {
	if i.isKeeper() {
		c.table("interceptors."+i.name, "type", "keeper", "state_limit", i.stateLimit)
		return
	}
	c.table("interceptors."+i.name, "type", "scripted",
		"drop_every", i.dropEvery, "emit_every", i.emitEvery, "tick", i.tick, "cannot_open", i.cannotOpen)
}

func (c *config) destination(d destinationConfig) {
	keys := []any{"type", d.kind, "capacity", d.capacity}
	if d.kind == "spillable" {
		keys = append(keys, "memory_capacity", d.capacity/2)
	}
	c.table("channels."+d.channel, keys...)

	var names []string
	for _, s := range d.sinks {
		names = append(names, s.name)
		c.sink(s, d.channel)
	}
	if d.processor != "" {
		c.table("sink_groups."+d.name(), "processor", d.processor, "sinks", names, "max_penalty", 3*time.Second)
	}
}

func (c *config) sink(s sinkConfig, channel string) {
	keys := []any{"type", s.kind, "channel", channel, "batch_size", s.batchSize, "parallel", s.parallel, "timeout", sinkTimeout}
	if s.kind == "committing" {
		keys = append(keys, "destination", owner(channel), "commit_every", s.commitEvery)
	}
	c.table("sinks."+s.name, keys...)
}

// diff lists the lines by which two configs differ.
func diff(before, after topology) string {
	var text strings.Builder
	onlyIn := func(sign string, config, other string) {
		for line := range strings.Lines(config) {
			if !strings.Contains(other, line) {
				fmt.Fprintf(&text, "\n%s %s", sign, strings.TrimSpace(line))
			}
		}
	}
	onlyIn("-", before.toml(), after.toml())
	onlyIn("+", after.toml(), before.toml())
	return text.String()
}
