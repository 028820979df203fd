package keyed

import "sync/atomic"

// Counter adds to a metric only what a call that succeeds has counted, since one that fails is made again.
// It must be among the Counters of [Steps].
type Counter struct {
	Metric *atomic.Int64

	inCall int64
}

// Count counts one.
func (c *Counter) Count() { c.inCall++ }
