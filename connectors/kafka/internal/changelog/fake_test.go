package changelog

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline/state"
)

var errFault = errors.New("a fault")

// fakeTopic has one partition.
type fakeTopic struct {
	// id is 0 while the topic does not exist.
	id      byte
	records []record
	// fails is asked twice for each write: before the records are stored, and after.
	fails func() bool
	// beforeRead is called at the start of each pass.
	beforeRead func()
}

func (f *fakeTopic) describe(context.Context) (client.TopicMetadata, error) {
	if f.id == 0 {
		return client.TopicMetadata{}, sarama.ErrUnknownTopicOrPartition
	}
	return client.TopicMetadata{Identity: client.TopicIdentity{TopicID: sarama.Uuid{f.id}}, Leaders: make([]client.Leader, 1)}, nil
}

func (f *fakeTopic) create(context.Context, int) error {
	f.id = 1
	return nil
}

func (*fakeTopic) checkPolicy(context.Context) error { return nil }

func (f *fakeTopic) append(_ context.Context, _ client.Leader, _ int32, records []record) (int, error) {
	if f.fails != nil && f.fails() {
		return 0, errFault
	}
	records = records[:min(len(records), 3)]
	for _, r := range records {
		stored, _ := parseRecord(r.key(), bytes.Clone(r.value))
		f.records = append(f.records, stored)
	}
	if f.fails != nil && f.fails() {
		return 0, errFault
	}
	return len(records), nil
}

func (f *fakeTopic) read(_ context.Context, _ client.Leader, _ int32, visit func(record)) error {
	if f.beforeRead != nil {
		f.beforeRead()
	}
	for _, r := range f.records {
		visit(r)
	}
	return nil
}

// compact keeps the last record of each key, unless that is a tombstone.
func (f *fakeTopic) compact() {
	seen := map[string]bool{}
	var kept []record
	for _, r := range slices.Backward(f.records) {
		if !seen[string(r.key())] && r.value != nil {
			kept = append(kept, r)
		}
		seen[string(r.key())] = true
	}
	slices.Reverse(kept)
	f.records = kept
}

func (f *fakeTopic) store(group string) *Store {
	return &Store{name: "states", group: group, topic: f, log: slog.New(slog.DiscardHandler)}
}

// fakeOrigin's state is the changes of each filter that are not obsolete. Each change moves its position.
type fakeOrigin struct {
	state    map[string][]state.Change
	position int64
	untaken  []state.Change
}

func (o *fakeOrigin) Restore(changes []state.Change) error {
	o.state = map[string][]state.Change{}
	for _, c := range changes {
		o.state[c.Filter] = append(o.state[c.Filter], c)
	}
	return nil
}

func (*fakeOrigin) Pause() {}

func (o *fakeOrigin) TakeSafe() (int64, []state.Change) {
	changes := o.untaken
	o.untaken = nil
	return o.position, changes
}

// change makes a filter's next change, which replaces up to this many of its oldest ones.
func (o *fakeOrigin) change(filter string, data []byte, replaces int) {
	earlier := o.state[filter]
	c := state.Change{Filter: filter, Number: 1, Data: data}
	if len(earlier) > 0 {
		c.Number = earlier[len(earlier)-1].Number + 1
	}
	kept := earlier[min(replaces, len(earlier)):]
	c.Oldest = c.Number - uint64(len(kept))
	o.state[filter] = append(slices.Clone(kept), c)
	o.untaken = append(o.untaken, c)
	o.position++
}

func logs(index int32) Source {
	return Source{Partition: client.Partition{Topic: "logs", Index: index}, Siblings: 1}
}

func open(t testing.TB, s *Store, source Source, from Checkpoint) (*Log, *fakeOrigin) {
	t.Helper()
	origin := new(fakeOrigin)
	l, err := s.Open(t.Context(), source, from, origin)
	if err != nil {
		t.Fatal(err)
	}
	return l, origin
}

// commit does what a consumer does when the group accepts its commit.
func commit(t testing.TB, l *Log) Checkpoint {
	t.Helper()
	_, checkpoint, err := l.Flush(t.Context())
	if err == nil {
		l.Committed()
		err = l.Sweep(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return checkpoint
}
