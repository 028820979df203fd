package simulation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	// rollEvents is the length at which a file is finished.
	rollEvents     = 10
	maxUncommitted = 400 * time.Millisecond
)

// commitSteps are where a committing sink can have a fault besides Write. Commit comes before the checkpoint is
// stored, and finish after that.
var commitSteps = []string{"Recover", "Due", "Commit", "finish"}

// committingSink is like a file sink that holds several writes before it commits. A Recover or a Write that has
// hung does nothing afterwards, since a reload may have given its files to another sink.
type committingSink struct {
	fake
	// Destination is like a file sink's path: by it the agent knows a sink that was renamed.
	Destination string `toml:"destination"`
	// CommitEvery is the number of writes after which a commit is due. One is also due maxUncommitted after the first.
	CommitEvery int `toml:"commit_every"`

	ledger     transaction.Ledger
	file       *output // nil if none is open
	length     int
	writes     int // since the last commit
	firstWrite time.Time
}

func (*committingSink) Traits() pipeline.SinkTraits { return pipeline.SinkTraits{OrderKey: streamOf} }

func (s *committingSink) faultAt(step string) fault { return s.faultOf(s.env.Name + "." + step) }

func (s *committingSink) Recover(ctx context.Context, ledger transaction.Ledger) error {
	defer s.begin(true)()
	if err := errors.Join(s.faultAt("Recover").delay(ctx), ctx.Err()); err != nil {
		return err
	}
	s.ledger = ledger
	for _, bookmark := range ledger.Bookmarks() {
		var number, length int
		if _, err := fmt.Sscan(bookmark.Key+" "+string(bookmark.Value), &number, &length); err != nil {
			return err
		}
		if err := s.finish(number, length); err != nil {
			return err
		}
	}
	return nil
}

func (s *committingSink) Write(ctx context.Context, b *pipeline.Batch) error {
	defer s.begin(true)()
	fault := s.fault()
	if err := errors.Join(fault.delay(ctx), ctx.Err()); err != nil {
		return err
	}
	if err := s.ensureFile(); err != nil {
		return err
	}
	var outcomes pipeline.Outcomes
	s.record(func() {
		if s.file.finished {
			s.violation("a file was finished while %s was writing it", s.env.Name)
		}
		s.file.events = append(s.file.events, s.sift(b, fault, &outcomes)...)
		s.length = len(s.file.events)
	})
	if fault == losesReplies {
		return errInjected
	}
	if s.writes == 0 {
		s.firstWrite = time.Now()
	}
	s.writes++
	return outcomes.Err()
}

// ensureFile starts a file if none is open, and records it in the ledger.
func (s *committingSink) ensureFile() error {
	if s.file != nil {
		return nil
	}
	if !s.record(func() { s.file = s.beginOutput(s.Destination) }) {
		return errDead
	}
	s.length = 0
	return s.ledger.Record(s.bookmark())
}

func (s *committingSink) bookmark() transaction.Bookmark {
	return transaction.Bookmark{Key: fmt.Sprint(s.file.number), Value: fmt.Append(nil, s.length)}
}

func (s *committingSink) Due() bool {
	defer s.begin(true)()
	switch s.faultAt("Due") {
	case "":
	case hangs:
		time.Sleep(hangTime)
	default:
		panic(errInjected) // Due has no other way to fail.
	}
	return s.writes >= s.CommitEvery || s.writes > 0 && time.Since(s.firstWrite) > maxUncommitted
}

func (s *committingSink) Commit(ctx context.Context, checkpoint transaction.Checkpoint) error {
	defer s.begin(true)()
	if err := s.faultAt("Commit").delay(ctx); err != nil {
		return err
	}
	if s.file == nil {
		return checkpoint.Store()
	}
	if err := checkpoint.Store(s.bookmark()); err != nil {
		return err
	}
	s.record(func() { s.file.committed = s.length })
	s.writes = 0
	if s.length < rollEvents && !checkpoint.Last() {
		return nil
	}

	if err := errors.Join(s.faultAt("finish").delay(ctx), s.ledger.Record()); err != nil {
		return err
	}
	number := s.file.number
	s.file = nil
	return s.finish(number, s.length)
}

// finish finishes a file at a length, and then deletes its bookmark.
func (s *committingSink) finish(number, length int) error {
	if !s.record(func() { s.outputs[number].finish(length) }) {
		return errDead
	}
	return s.ledger.Record(transaction.Bookmark{Key: fmt.Sprint(number)})
}
