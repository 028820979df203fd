// Package channels holds the channel types that need no outside system.
package channels

import (
	"context"
	_ "embed"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

//go:embed memory.toml
var memorySample string

// Memory is the channel type "memory".
var Memory = transaction.DefineChannel[memory]("memory", memorySample)

// Resizable is a channel that can take on new keys while it is open.
type Resizable interface {
	// Resizer returns a function that gives the channel the capacity of newer, a channel that is checked but not open.
	// It returns nil if the two differ in more than capacity.
	Resizer(newer any) func()
	// Overfill lets the channel exceed its capacity from now on, so that a stop can store what the sources have read.
	Overfill()
}

// overfillBytes is how far a memory channel may exceed its capacity at a stop.
const overfillBytes = 256 << 20

type memory struct {
	Capacity int            `toml:"capacity" default:"100000" min:"1"`
	MaxBytes pipeline.Bytes `toml:"max_bytes" default:"32MiB" min:"1B"`

	*queue.Memory
}

func (c *memory) Traits() transaction.ChannelTraits {
	return transaction.ChannelTraits{Capacity: pipeline.Size{Events: c.Capacity, Bytes: int64(c.MaxBytes)}}
}

func (c *memory) Open(context.Context, pipeline.Env) error {
	c.Memory = queue.NewMemory(c.Traits().Capacity)
	return nil
}

func (c *memory) Overfill() {
	c.Resize(pipeline.Size{Events: unbounded.Events, Bytes: c.Backlog().Bytes + overfillBytes})
}

func (c *memory) Resizer(newer any) func() {
	if to, ok := newer.(*memory); ok {
		return func() { c.Resize(to.Traits().Capacity) }
	}
	return nil
}
