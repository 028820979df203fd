// Package config reads an agent's TOML file into typed, checked components. It opens nothing.
package config

import (
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Config is an agent's file with no mistake in it. Lists are in order of name.
type Config struct {
	// File is the path as the user gave it, and Dir the absolute directory that relative paths count from.
	File, Dir   string
	Agent       Agent
	DeadLetters DeadLetters

	Sources  []*Source
	Channels []*Channel
	Sinks    []*Sink
	// Groups holds every sink once: one that the file leaves ungrouped is a group of one, with no name.
	Groups []*Group
	// Reporters has one for each of [Options.Reporters], in that order.
	Reporters []*Component
}

// SourcesOf returns the sources that fill a channel.
func (c *Config) SourcesOf(channel string) (sources []*Source) {
	for _, s := range c.Sources {
		if slices.Contains(s.Channels, channel) {
			sources = append(sources, s)
		}
	}
	return sources
}

// Agent is the table [agent].
type Agent struct {
	// DataDir holds positions, channels, dead letters and compiled modules.
	DataDir pipeline.Path `toml:"data_dir"`
	// ShutdownTimeout is how long a stopping agent keeps delivering.
	ShutdownTimeout time.Duration `toml:"shutdown_timeout" default:"10s"`
}

// DeadLetters is the table [dead_letters].
type DeadLetters struct {
	// MaxBytes bounds the store. When it is full, whatever has a dead letter to add is held back.
	MaxBytes pipeline.Bytes `toml:"max_bytes" default:"1GiB" min:"1KiB"`
	// Channel, if set, takes the dead letters instead of the store.
	Channel string `toml:"channel"`
}

// Batching holds the keys that bound a source's or a sink's batches. Loading fills in the defaults.
type Batching struct {
	BatchSize  int            `toml:"batch_size" min:"1" max:"1000000"`
	BatchBytes pipeline.Bytes `toml:"batch_bytes" min:"1B" max:"128MiB"`
}

// Limit returns the bound on a batch.
func (b Batching) Limit() pipeline.Size {
	return pipeline.Size{Events: b.BatchSize, Bytes: int64(b.BatchBytes)}
}

// Source is a table [sources.NAME].
type Source struct {
	Component
	Batching
	Channels     []string `toml:"channels,required"`
	Interceptors []string `toml:"interceptors"`
	Selector     string   `toml:"selector"`
	// IDSalt changes every event's id, so that input can be processed again on purpose.
	IDSalt string `toml:"id_salt"`
	// Ack says when a waiting sender gets its reply.
	Ack string `toml:"ack" default:"safe" enum:"safe,committed,delivered"`

	// Steps are the interceptors, then the selector if there is one.
	Steps []*Step
	// ChannelSteps are the interceptors of its channels, channel by channel.
	ChannelSteps []*Step
	// Optional holds the channels that no event requires.
	Optional map[string]bool
	// Offered holds the channels that are optional for some events, or for all.
	Offered map[string]bool
	// Arrivals holds what the sinks of each channel need, in the order of Channels.
	Arrivals []pipeline.Arrival
}

// Step is one of the steps that a source's events pass: a table [interceptors.NAME] or [selectors.NAME].
type Step struct {
	Component
	// When, if set, limits an interceptor to the events that it accepts. It fails an event that it cannot decide on.
	When func(pipeline.Event) bool
	// Channel is set on an interceptor as a channel uses it. Its name is then NAME@CHANNEL.
	Channel string
	// DropUnrouted is set on a selector whose unrouted events are filtered, not dead-lettered.
	DropUnrouted bool
}

type interceptorKeys struct {
	When whenKey `toml:"when"`
}

type selectorKeys struct {
	Unrouted string `toml:"unrouted" default:"dead_letter" enum:"dead_letter,drop"`
}

// Channel is a table [channels.NAME].
type Channel struct {
	Component
	// Interceptors work on this channel's copy of each event, before it is stored.
	Interceptors []string `toml:"interceptors"`

	Traits transaction.ChannelTraits
	steps  []*Step
}

// Sink is a table [sinks.NAME].
type Sink struct {
	Component
	Batching
	Channel string `toml:"channel,required"`
	// Timeout is the deadline of one attempt to write a batch.
	Timeout time.Duration `toml:"timeout" default:"60s" min:"1ms"`
	// Parallel is how many batches may be in flight.
	Parallel int `toml:"parallel" min:"1" max:"256"`
	// MaxBackoff is the longest wait between attempts, for a sink outside a group.
	MaxBackoff time.Duration `toml:"max_backoff" default:"5s" min:"1ms"`
}

// Group is a table [sink_groups.NAME].
type Group struct {
	Name      string
	Processor string `toml:"processor,required" enum:"failover,load_balance"`
	// Sinks, for failover, are in order of priority.
	Sinks []string `toml:"sinks,required"`
	// Policy is how load_balance picks among the idle, healthy sinks.
	Policy string `toml:"policy" default:"round_robin" enum:"round_robin,random"`
	// MaxPenalty is the longest that a failing sink is passed over.
	MaxPenalty time.Duration `toml:"max_penalty" default:"30s" min:"1ms"`

	Members []*Sink
	table   *table
}

// Channel returns the name of the channel that the group drains.
func (g *Group) Channel() string { return g.Members[0].Channel }
