package simulation

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// rollEvents is the length at which a file is finished.
const rollEvents = 10

// commitSteps are where a committing sink can have a fault besides Write. Commit comes before the checkpoint is
// stored, and finish after that.
var commitSteps = []string{"Recover", "Due", "Commit", "finish"}

// file is output that a committing sink has not finished. Its events are delivered only when it is.
type file struct {
	destination string
	events      []*event
	// committed counts the events that a checkpoint has covered. Only the checks read it; the sink trusts its ledger.
	committed int
}

// committingSink is like a file sink that holds several writes before it commits. A Recover or a Write that has
// hung does nothing afterwards, since a reload may have given its files to another sink.
type committingSink struct {
	fake
	// CommitEvery is the number of writes after which a commit is due. One is also due a second after the first.
	CommitEvery int `toml:"commit_every"`

	ledger     pipeline.Ledger
	fileName   string // empty if it has no open file
	length     int
	writes     int // since the last commit
	firstWrite time.Time
}

func (*committingSink) Traits() pipeline.SinkTraits { return pipeline.SinkTraits{OrderKey: streamOf} }

func (s *committingSink) faultAt(step string) fault { return s.faultOf(s.env.Name + "." + step) }

func (s *committingSink) Recover(ctx context.Context, ledger pipeline.Ledger) error {
	defer s.begin(true)()
	if err := errors.Join(s.faultAt("Recover").delay(ctx), ctx.Err()); err != nil {
		return err
	}
	s.ledger = ledger
	for _, bookmark := range ledger.Bookmarks() {
		length, err := strconv.Atoi(string(bookmark.Value))
		if err != nil {
			return err
		}
		if err := s.finish(bookmark.Key, length); err != nil {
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
		f := s.files[s.fileName]
		if f == nil {
			s.violation("%s was finished while %s was writing it", s.fileName, s.env.Name)
			return
		}
		f.events = append(f.events, s.sift(b, fault, &outcomes)...)
		s.length = len(f.events)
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

// ensureFile starts a file if none is open. The ledger hears of it first.
func (s *committingSink) ensureFile() error {
	if s.fileName != "" {
		return nil
	}
	s.record(func() {
		s.filesBegun++
		s.fileName = fmt.Sprint("file", s.filesBegun)
	})
	s.length = 0
	if err := s.ledger.Record(s.bookmark()); err != nil {
		return err
	}
	s.record(func() { s.files[s.fileName] = &file{destination: owner(s.env.Name)} })
	return nil
}

func (s *committingSink) bookmark() pipeline.Bookmark {
	return pipeline.Bookmark{Key: s.fileName, Value: []byte(strconv.Itoa(s.length))}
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
	return s.writes >= s.CommitEvery || s.writes > 0 && time.Since(s.firstWrite) > time.Second
}

func (s *committingSink) Commit(ctx context.Context, checkpoint pipeline.Checkpoint) error {
	defer s.begin(true)()
	if err := s.faultAt("Commit").delay(ctx); err != nil {
		return err
	}
	if s.fileName == "" {
		return checkpoint.Store()
	}
	if err := checkpoint.Store(s.bookmark()); err != nil {
		return err
	}
	s.record(func() { s.files[s.fileName].committed = s.length })
	s.writes = 0
	if s.length < rollEvents && !checkpoint.Last() {
		return nil
	}

	if err := errors.Join(s.faultAt("finish").delay(ctx), s.ledger.Record()); err != nil {
		return err
	}
	name := s.fileName
	s.fileName = ""
	return s.finish(name, s.length)
}

// finish cuts a file back to length and delivers it, unless that has been done. It then deletes its bookmark.
func (s *committingSink) finish(name string, length int) error {
	err := errors.New("the process is dead")
	s.record(func() {
		if f := s.files[name]; f != nil {
			s.deliver(f.destination, f.events[:length])
			delete(s.files, name)
		}
		err = nil
	})
	if err != nil {
		return err
	}
	return s.ledger.Record(pipeline.Bookmark{Key: name})
}
