// Package statelog stores the changes to one filter's state, as the events of a journal. docs/formats.md gives the bytes.
//
// A change is appended before the checkpoint that names it. So after a crash the log may hold later changes than the
// checkpoint, and opening it removes those.
package statelog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	// Version is the version of a change's format.
	Version = 1
	// headHeader is the header that holds a change's version, number and oldest number. The body is its data.
	headHeader   = "change"
	headBytes    = 1 + 8 + 8
	segmentBytes = 8 << 20
)

// ErrIncomplete says that changes which the checkpoint needs are damaged or gone.
var ErrIncomplete = errors.New("a part of the stored state is damaged or missing")

// Log is safe for concurrent use.
type Log struct {
	journal *journal.Journal

	mu     sync.Mutex
	stored []stored // in order
	// useless holds all events of a log that is incomplete. They stay until the state starts afresh.
	useless queue.Set
}

// stored is where a change is in the journal.
type stored struct {
	number, oldest uint64
	event          uint64
}

// Commit says which changes count.
type Commit struct {
	Number uint64
	// Missing says that no checkpoint names the log. One does before the first change is appended, so it was lost.
	Missing bool
}

// Open opens the log in dir, or creates it. It calls restore with each change up to the committed one, in order. A change's
// data is valid until restore returns. With [ErrIncomplete] it returns an open log too, which it has left as it was.
// The first Append to that discards all that it holds.
func Open(dir string, committed Commit, log *slog.Logger, restore func(state.Change) error) (*Log, error) {
	unlimited := pipeline.Size{Events: math.MaxInt / 2, Bytes: math.MaxInt64 / 2}
	j, err := journal.Open(journal.Options{Dir: dir, Capacity: unlimited, SegmentBytes: segmentBytes, Log: log})
	if err != nil {
		return nil, err
	}
	l := &Log{journal: j}
	err = l.load(committed, restore)
	if err != nil && !errors.Is(err, ErrIncomplete) {
		return nil, errors.Join(fmt.Errorf("read %s: %w", dir, err), j.Close())
	}
	return l, err
}

func (l *Log) load(committed Commit, restore func(state.Change) error) error {
	var uncommitted queue.Set
	var last state.Change
	var wholeFrom uint64 // the first of the changes up to last that have no gap between them
	unreadable, err := l.journal.Scan(func(e journal.Entry) error {
		c, err := decode(e.Event)
		if err != nil {
			return err
		}
		if c.Number > committed.Number {
			uncommitted.Add(queue.Range{From: e.Number, To: e.Number + 1})
			return nil
		}
		if wholeFrom == 0 || c.Number != last.Number+1 {
			wholeFrom = c.Number
		}
		last = c
		l.stored = append(l.stored, stored{c.Number, c.Oldest, e.Number})
		return restore(c)
	})
	if err != nil {
		return err
	}
	for _, r := range unreadable {
		uncommitted.Add(r)
	}
	if last.Number != committed.Number || wholeFrom > last.Oldest || committed.Missing && len(uncommitted) > 0 {
		l.stored = nil
		l.useless.Add(queue.Range{To: l.journal.Next()})
		return ErrIncomplete
	}
	return l.journal.Remove(uncommitted) // their numbers will be used again
}

func decode(e pipeline.Event) (state.Change, error) {
	head := e.Header(headHeader)
	if len(head) != headBytes || head[0] != Version {
		return state.Change{}, fmt.Errorf("it is not in format version %d; run the newer release of Sluice that wrote it", Version)
	}
	return state.Change{Number: binary.LittleEndian.Uint64(head[1:]), Oldest: binary.LittleEndian.Uint64(head[9:]), Data: e.Body()}, nil
}

// Append stores changes, and returns once they would survive a crash. After an error it may be tried again.
func (l *Log) Append(changes []state.Change) error {
	b := pipeline.NewBatch()
	defer b.Release()
	for _, c := range changes {
		head := binary.LittleEndian.AppendUint64([]byte{Version}, c.Number)
		head = binary.LittleEndian.AppendUint64(head, c.Oldest)
		b.Add(c.Data).SetHeader(headHeader, head)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.useless != nil {
		if err := l.journal.Remove(l.useless); err != nil {
			return err
		}
		l.useless = nil
	}
	room, err := l.journal.Reserve(context.Background(), b.Size()) // there is always room
	if err != nil {
		return err
	}
	defer room.Rollback()
	if err := room.Commit(context.Background(), transaction.Put{Batches: []*pipeline.Batch{b}}); err != nil {
		return err
	}
	first := l.journal.Next() - uint64(len(changes))
	for i, c := range changes {
		l.stored = append(l.stored, stored{c.Number, c.Oldest, first + uint64(i)})
	}
	return nil
}

// Trim deletes the changes that the committed one, and so every later one, does not need.
func (l *Log) Trim(committed uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	at, found := slices.BinarySearchFunc(l.stored, committed, func(s stored, number uint64) int { return int(s.number - number) })
	if !found {
		return nil
	}
	var obsolete queue.Set
	n := 0
	for ; l.stored[n].number < l.stored[at].oldest; n++ {
		obsolete.Add(queue.Range{From: l.stored[n].event, To: l.stored[n].event + 1})
	}
	if n == 0 {
		return nil
	}
	if err := l.journal.Remove(obsolete); err != nil {
		return err
	}
	l.stored = l.stored[n:]
	return nil
}

// Close closes the log.
func (l *Log) Close() error { return l.journal.Close() }
