package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// revokeWait is how long a partition that is taken away may wait for its events to become safe.
const revokeWait = 3 * time.Second

// errEvicted ends the ownership of a partition that the group may have given to another member already.
var errEvicted = errors.New("the membership has ended")

// release is how a partition's latest claim ended.
type release struct {
	log       logID
	safe      position
	committed commit
	replaced  bool
}

// own reads a partition until owning ends, with a new claim whenever its log has changed.
func (c *consumer) own(owning context.Context, p partition) {
	for owning.Err() == nil {
		cl := &claim{consumer: c, partition: p}
		err := cl.read(owning)
		if err == nil {
			<-owning.Done()
		} else {
			c.env.Log.Warn("a partition's log has changed", "topic", p.topic, "partition", p.index, "cause", err)
			_ = cl.origin.Wait(owning) // its events in flight may be the last copy of those records
		}
		if cl.origin != nil {
			cl.release(errors.Is(context.Cause(owning), errEvicted), errors.Is(err, errReplaced))
		}
	}
}

// release gives the partition's events a moment to become safe, commits if it may, and lets go.
func (cl *claim) release(evicted, replaced bool) {
	ctx, cancel := context.WithTimeout(cl.reading, revokeWait)
	_ = cl.origin.Wait(ctx) // the next owner reads the rest again
	cancel()
	if !evicted && !replaced && cl.reading.Err() == nil {
		if err := cl.commit(cl.reading); err != nil {
			cl.env.Log.Debug("a partition was given up without a last commit", "partition", cl.partition, "error", err)
		}
	}
	cl.committing.Lock() // no commit for it may be under way once the next owner starts
	defer cl.committing.Unlock()
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.released[cl.partition] = release{cl.log, cl.positionAt(cl.origin.Safe()), cl.committed, replaced}
	delete(cl.claims, cl.partition)
	cl.origin.Forget()
}

func (c *consumer) held() []*claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.claims))
}
