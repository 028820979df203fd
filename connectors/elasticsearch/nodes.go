package elasticsearch

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/redact"
	"github.com/sluice-stream/sluice/pipeline"
)

type node struct {
	name          string          // its scheme and host, for messages
	url           pipeline.Secret // without credentials, but a proxy's key may be in the path
	redactor      redact.Redactor
	authorization pipeline.Secret

	// Guarded by nodes.mu.
	backoffUntil time.Time // zero while the node is up
	backoff      pipeline.Backoff
}

// nodes shares requests among a cluster's nodes, and backs off from those that fail.
type nodes struct {
	all    []*node
	health *pipeline.Health
	down   *atomic.Int64

	mu   sync.Mutex
	turn int
}

// inOrder returns every node in the order to try them. Those that are backing off come last, so that they still
// get a chance when the others fail too.
func (ns *nodes) inOrder() []*node {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	var ready, backingOff []*node
	now := time.Now()
	for _, n := range ns.all {
		if n.backoffUntil.After(now) {
			backingOff = append(backingOff, n)
		} else {
			ready = append(ready, n)
		}
	}
	slices.SortFunc(backingOff, func(a, b *node) int { return a.backoffUntil.Compare(b.backoffUntil) })
	first := ns.turn % max(len(ready), 1)
	ns.turn = first + 1
	return slices.Concat(ready[first:], ready[:first], backingOff)
}

// report records whether a node could serve a request. The failure of a lone node is the sink's, which the agent reports.
func (ns *nodes) report(n *node, failure error) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	switch wasUp := n.backoffUntil.IsZero(); {
	case failure != nil && wasUp:
		ns.down.Add(1)
		n.backoff = pipeline.Backoff{Min: 5 * time.Second, Max: 5 * time.Minute}
	case failure == nil && !wasUp:
		ns.down.Add(-1)
		n.backoffUntil = time.Time{}
	}
	if len(ns.all) > 1 {
		ns.health.Report("the node "+n.name, failure)
	}
	if failure != nil {
		n.backoffUntil = time.Now().Add(n.backoff.Next())
	}
}
