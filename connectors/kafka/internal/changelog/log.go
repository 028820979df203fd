package changelog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline/state"
)

const (
	// maxUnwrittenBytes is shared out among a store's logs. One that has more than its share is full.
	maxUnwrittenBytes = 64 << 20
	minShareBytes     = 64 << 10
	// changeOverhead is about what a change takes in memory beside its data.
	changeOverhead = 64
)

// Log stores the state of one source partition, for as long as one reader has that partition.
//
// Any goroutine may call Full. Calls of the other methods must not overlap.
type Log struct {
	store  *Store
	source Source
	origin state.Partition

	mu sync.Mutex // guards these fields, and keeps calls of TakeSafe in order
	// pending holds each filter's changes from the latest checkpoint up to position.
	pending      map[string][]state.Change
	pendingBytes int
	position     int64
	failing      bool

	// home is where the log's records are. It is nil until there are some.
	home      *home
	histories map[string]*history
	// manifest is that of the latest checkpoint, if there is one.
	manifest     *recordID
	nextManifest recordID
	// unwritten holds the records of that checkpoint which the brokers have yet to acknowledge.
	unwritten []record
	// obsolete holds the records that the latest checkpoint does not need. They become tombstones once it is committed.
	obsolete   []recordID
	tombstones []record
	// committed is the latest checkpoint that the group is known to have.
	committed Checkpoint
}

// home is a partition of the state topic.
type home struct {
	topic     client.TopicIdentity
	partition int32
}

// Full reports whether the partition's reader must wait for a Flush, so that unwritten changes do not pile up.
func (l *Log) Full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.collect()
	share := max(maxUnwrittenBytes/max(l.store.open.Load(), 1), minShareBytes)
	return l.failing || int64(l.pendingBytes) > share
}

// collect takes the changes that have become safe, and drops those that they replace. The caller holds mu.
func (l *Log) collect() {
	var changes []state.Change
	l.position, changes = l.origin.TakeSafe()
	for _, change := range changes {
		pending := l.pending[change.Filter]
		afresh := len(pending) > 0 && pending[len(pending)-1].Number >= change.Number
		for len(pending) > 0 && (afresh || pending[0].Number < change.Oldest) {
			l.pendingBytes -= len(pending[0].Data) + changeOverhead
			pending[0] = state.Change{} // frees its data
			pending = pending[1:]
		}
		l.pending[change.Filter] = append(pending, change)
		l.pendingBytes += len(change.Data) + changeOverhead
	}
}

// Flush stores all changes that are safe. It returns the safe position, and the checkpoint to commit with it.
func (l *Log) Flush(ctx context.Context) (position int64, _ Checkpoint, err error) {
	err = l.write(ctx, &l.unwritten) // what an earlier call has left
	if err == nil {
		position = l.seal()
		err = l.write(ctx, &l.unwritten)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failing = err != nil
	if err != nil {
		l.collect() // timers go on, and their later changes replace earlier ones
		return 0, "", fmt.Errorf("store the filter state of %v in topic %s: %w", l.source.Partition, l.store.name, err)
	}
	return position, l.checkpoint(), nil
}

// seal makes a checkpoint of the safe changes, if there are any, and returns the position after them.
func (l *Log) seal() (position int64) {
	l.mu.Lock()
	l.collect()
	position = l.position
	pending := l.pending
	l.pending = map[string][]state.Change{}
	l.pendingBytes = 0
	l.mu.Unlock()
	if len(pending) == 0 {
		return position
	}

	for filter, changes := range pending {
		if l.histories[filter] == nil {
			l.histories[filter] = &history{next: newSeries()}
		}
		added, obsolete := l.histories[filter].add(changes)
		l.unwritten = append(l.unwritten, added...)
		l.obsolete = append(l.obsolete, obsolete...)
	}
	l.replaceManifest()
	return position
}

func (l *Log) replaceManifest() {
	var m manifest
	for _, filter := range slices.Sorted(maps.Keys(l.histories)) {
		m = append(m, manifestEntry{filter, l.histories[filter].spans()})
	}
	if l.manifest != nil {
		l.obsolete = append(l.obsolete, *l.manifest)
	}
	id := l.nextManifest
	l.nextManifest.index++
	l.manifest = &id
	l.unwritten = append(l.unwritten, record{id: id, value: m.encode()})
}

// checkpoint returns the latest one, which must have been written.
func (l *Log) checkpoint() Checkpoint {
	if l.manifest == nil {
		return ""
	}
	return location{l.store.name, l.home.partition, *l.manifest}.checkpoint()
}

// Committed says that the group has accepted a commit of what the latest Flush returned. That proves that no other
// agent has had the partition since the log was opened, so nothing but this checkpoint can be needed.
func (l *Log) Committed() {
	l.committed = l.checkpoint()
	for _, id := range l.obsolete {
		l.tombstones = append(l.tombstones, record{id: id})
	}
	l.obsolete = nil
}

// Sweep deletes the records that commits have made useless. What it leaves is found by the partition's next owner.
func (l *Log) Sweep(ctx context.Context) error {
	if err := l.write(ctx, &l.tombstones); err != nil {
		return fmt.Errorf("delete old filter state of %v from topic %s: %w", l.source.Partition, l.store.name, err)
	}
	return nil
}

// Close returns the safe position, and whether the committed checkpoint is also the state at that position.
func (l *Log) Close() (position int64, sameState bool) {
	l.store.open.Add(-1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.collect()
	return l.position, len(l.pending) == 0 && len(l.unwritten) == 0 && l.checkpoint() == l.committed
}
