package hdfs

import (
	"context"
	"time"
)

// usualTimeout is a sink's default timeout.
const usualTimeout = time.Minute

// timeouts are how long one server may be silent. Each is a part of the sink's timeout, so that a write has time left
// to go on with another server.
type timeouts struct {
	namenode time.Duration // for each call
	pipeline time.Duration // for the first tries at setting one up
	read     time.Duration
}

// timeoutsWithin takes the sink's timeout from the context of Open.
func timeoutsWithin(ctx context.Context, namenodes int) timeouts {
	whole := usualTimeout
	if deadline, ok := ctx.Deadline(); ok {
		whole = max(time.Until(deadline), time.Millisecond)
	}
	return timeouts{
		namenode: whole / time.Duration(max(namenodes+1, 3)),
		pipeline: whole / 20,
		read:     whole / 4,
	}
}
