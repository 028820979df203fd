// Package changelog keeps the state of a Kafka source's filters in a compacted topic, so that it follows each source
// partition to the agent that reads it next.
//
// A filter's changes are cut into pieces. A checkpoint is a manifest, which lists all the pieces that make up the state
// of one source partition. Pieces and manifests are records, and no key is ever used for two of them, so compaction
// removes only what has a tombstone. The order of work makes this safe without transactions:
//
//  1. [Log.Flush] writes the new pieces and a manifest.
//  2. The consumer commits the offset, and names the manifest in the commit. The group refuses the commit of an agent
//     that has lost the partition, so nothing ever refers to what such an agent writes.
//  3. After a commit, [Log.Sweep] deletes what that manifest does not list.
//
// [Store.Open] reads the manifest that the group's commit names, and its pieces. If any is missing, it fails.
//
// The package has no goroutines.
package changelog

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// maxPartitions bounds those of a state topic that a store creates.
const maxPartitions = 50

const startAfresh = "to go on with empty state, stop the group's agents and reset the partition's offset, " +
	"as kafka-consumer-groups.sh does with --reset-offsets --to-current"

// ErrUnusable means that the state which goes with a committed offset cannot be had. Trying again seldom helps.
var ErrUnusable = errors.New("the partition is held, because its filter state cannot be restored")

// Unusable returns an [ErrUnusable] that gives its cause and the way out.
func Unusable(cause error) error { return fmt.Errorf("%w: %w; %s", ErrUnusable, cause, startAfresh) }

// Store is a consumer group's state topic. It is safe for concurrent use.
type Store struct {
	name    string
	group   string
	topic   topic
	log     *slog.Logger
	scanner scanner
	// open counts the logs.
	open atomic.Int64
}

// NewStore returns a store in the topic with this name. It makes no request until there is state to write or to find.
func NewStore(name, group string, c *client.Client, fetch Fetch, log *slog.Logger) *Store {
	return &Store{name: name, group: group, topic: newKafkaTopic(name, c, fetch), log: log}
}

// Source is a partition whose filters have state.
type Source struct {
	client.Partition
	// Siblings is the number of partitions in its topic.
	Siblings int
}

// homeAmong picks a partition of the state topic. Those of one source topic get different ones, if there are enough.
func (s Source) homeAmong(partitions int) int32 {
	start := int64(crc32.ChecksumIEEE([]byte(s.Topic)))
	return int32((start + int64(s.Index)) % int64(partitions))
}

func (s *Store) ownerOf(source Source) string {
	return fmt.Sprintf("%s/%s/%d", s.group, source.Topic, source.Index)
}

// Open gives an origin the state of a checkpoint, which may be empty, and returns the log for its changes from then on.
func (s *Store) Open(ctx context.Context, source Source, from Checkpoint, origin state.Partition) (*Log, error) {
	l := &Log{
		store:        s,
		source:       source,
		origin:       origin,
		pending:      map[string][]state.Change{},
		histories:    map[string]*history{},
		nextManifest: newSeries(),
		committed:    from,
	}
	started := time.Now()
	changes, err := l.load(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := origin.Restore(changes); err != nil {
		return nil, Unusable(err)
	}
	if from != "" {
		s.log.Info("filter state is restored", "topic", source.Topic, "partition", source.Index,
			"took", time.Since(started).Round(time.Millisecond))
	}
	s.open.Add(1)
	return l, nil
}

// load returns the changes of a checkpoint. It notes all other records of the source partition as obsolete.
func (l *Log) load(ctx context.Context, from Checkpoint) ([]state.Change, error) {
	if from == "" {
		return nil, nil
	}
	at, err := from.location()
	if err != nil {
		return nil, Unusable(fmt.Errorf("the commit's checkpoint: %w", err))
	}
	if at.topic != l.store.name {
		return nil, Unusable(fmt.Errorf("it is in another topic; set state_topic = %q to use it", at.topic))
	}
	topic, err := l.store.topic.describe(ctx)
	if isMissing(err) || err == nil && int(at.partition) >= len(topic.Leaders) {
		return nil, Unusable(fmt.Errorf("%v, which held it, is gone", client.Partition{Topic: at.topic, Index: at.partition}))
	}
	var found map[recordID][]byte
	if err == nil {
		found, err = l.store.scan(ctx, topic, at.partition, l.source)
	}
	if err != nil {
		return nil, fmt.Errorf("restore its filter state from topic %s: %w", at.topic, err)
	}
	changes, err := l.readCheckpoint(at.manifest, found)
	if err != nil {
		return nil, Unusable(fmt.Errorf("in topic %s, %w", at.topic, err))
	}
	l.home = &home{topic.Identity, at.partition}
	l.manifest = &at.manifest
	l.obsolete = slices.Collect(maps.Keys(found))
	return changes, nil
}

// readCheckpoint removes the records that it uses from found.
func (l *Log) readCheckpoint(id recordID, found map[recordID][]byte) (all []state.Change, err error) {
	m, err := takeRecord(found, id, decodeManifest)
	if err != nil {
		return nil, err
	}
	for _, entry := range m {
		h, changes, err := readHistory(entry, found)
		if err != nil {
			return nil, err
		}
		l.histories[entry.filter] = h
		all = append(all, changes...)
	}
	return all, nil
}

// FindLeftovers reports whether the topic has state from before a reset of the partition's offset, and notes it as
// obsolete. It is for a log that was opened with no checkpoint and has written nothing. Errors are ignored, since a
// source without state needs neither the topic nor the right to read it.
func (l *Log) FindLeftovers(ctx context.Context) bool {
	topic, err := l.store.topic.describe(ctx)
	if err != nil {
		return false
	}
	found, _ := l.store.scan(ctx, topic, l.source.homeAmong(len(topic.Leaders)), l.source)
	l.obsolete = slices.Collect(maps.Keys(found))
	return len(found) > 0
}
