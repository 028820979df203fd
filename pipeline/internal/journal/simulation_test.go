package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/disk/faultfs"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// simulation drives a journal as a tailing source and a file sink would, through faults and restarts.
type simulation struct {
	random *rand.Rand
	fs     *faultfs.FS
	dead   bool

	acknowledged int          // the source was told that events before this are stored
	delivered    map[int]bool // takes of these were committed
	recorded     map[int]bool // and then a Record succeeded
	exact        bool         // no bookmark has been suspect, so the sink's count must be right
}

// A fault strikes at the nth change of the filesystem.
type fault struct {
	name   string
	strike func(s *simulation) error
	// powerCut ends the run; without it only the process dies, and the page cache lives on.
	powerCut bool
}

func kill(s *simulation) error { s.dead = true; return faultfs.ErrKilled }

var faults = []fault{
	{"kill", kill, false},
	{"power cut", kill, true},
	{"I/O error, later a power cut", func(*simulation) error { return syscall.EIO }, true},
	{"full disk, later a power cut", func(s *simulation) error { s.fs.Space = 1; return nil }, true},
}

// life runs one process, and reports whether the fault struck in it.
func (s *simulation) life(f fault, at int) (struck bool, err error) {
	s.dead = false
	s.fs.Space = 0
	fs := s.fs
	fs.Fault = func(string, string) error {
		if s.dead {
			return faultfs.ErrKilled
		}
		at--
		if at != 0 {
			return nil
		}
		struck = true
		return f.strike(s)
	}
	if j, failed := Open(options(fs, "q")); failed == nil {
		if err = s.check(j); err == nil {
			s.work(j)
		}
		s.dead = true
		j.closed = true
		j.shrinkTimer.Stop()
	} else if !struck {
		return false, failed
	}
	if f.powerCut {
		s.fs = fs.PowerCut(s.random)
	}
	return struck, err
}

func (s *simulation) work(j *Journal) {
	position, _ := readBookmark(j, "source")
	count, _ := readBookmark(j, "sink")
	type openTake struct {
		transaction.Take
		numbers []int
	}
	var open []openTake
	for step := 0; step < 60 && !s.dead; step++ {
		switch action := s.random.IntN(10); {
		case action < 3:
			if next := position + s.random.IntN(8); put(j, position, next) == nil {
				position = next
				s.acknowledged = max(s.acknowledged, next)
			}
		case action < 6:
			if t, numbers := takeSome(j, 1+s.random.IntN(9)); t != nil {
				open = append(open, openTake{t, numbers})
			}
		case action < 9 && len(open) > 0:
			i := s.random.IntN(len(open))
			t := open[i]
			if s.random.IntN(5) > 0 {
				count += len(t.numbers)
				t.Commit(bookmark("sink", count))
				for _, n := range t.numbers {
					s.delivered[n] = true
				}
			}
			open[i].Rollback()
			open = slices.Delete(open, i, i+1)
		case j.Record() == nil:
			for n := range s.delivered {
				s.recorded[n] = true
			}
		}
	}
}

// check compares a journal that was just opened with what was promised before.
func (s *simulation) check(j *Journal) error {
	var waiting []int
	unreadable, err := j.Scan(func(e Entry) error {
		waiting = append(waiting, numberOf(e.Event))
		return nil
	})
	position, _ := readBookmark(j, "source")
	count, _ := readBookmark(j, "sink")
	for _, b := range j.Bookmarks("") {
		s.exact = s.exact && !b.Suspect
	}
	switch {
	case err != nil:
		return err
	case position < s.acknowledged:
		return fmt.Errorf("committed events were lost: the source's bookmark is %d, but %d were acknowledged", position, s.acknowledged)
	case !slices.IsSorted(waiting) || len(slices.Compact(slices.Clone(waiting))) < len(waiting) || slices.Contains(waiting, -1):
		return fmt.Errorf("events are garbled, repeated or out of order: %v", waiting)
	case s.exact && (count+len(waiting) != position || len(unreadable) > 0):
		return fmt.Errorf("the bookmarks say %d put and %d taken, but %d wait and %v are unreadable", position, count, len(waiting), unreadable)
	}
	for n := range position {
		if _, waits := slices.BinarySearch(waiting, n); !waits && !s.delivered[n] {
			return fmt.Errorf("committed events were lost: %d is neither waiting nor delivered", n)
		} else if waits && s.recorded[n] {
			return fmt.Errorf("event %d is back, though its take was recorded", n)
		} else if waits {
			delete(s.delivered, n) // the sink cuts its file back
		}
	}
	return nil
}

// simulate lets a fault strike at each step in turn, and follows each with two random ones.
func simulate(seed uint64, f fault, ignoreSync bool) (runs int, err error) {
	for at := 1; ; at++ {
		s := &simulation{
			random: rand.New(rand.NewPCG(seed, 0)), fs: &faultfs.FS{IgnoreSync: ignoreSync},
			delivered: map[int]bool{}, recorded: map[int]bool{}, exact: true,
		}
		struck, err := s.life(f, at)
		s.random = rand.New(rand.NewPCG(seed, uint64(at)))
		for _, next := range []int{1 + s.random.IntN(20), 1 + s.random.IntN(100), 0} {
			_, later := s.life(faults[s.random.IntN(len(faults))], next)
			err = errors.Join(err, later)
		}
		if err != nil {
			return at, fmt.Errorf("seed %d, %s at step %d: %w", seed, f.name, at, err)
		} else if !struck {
			return at, nil
		}
	}
}

func TestNoCommittedEventIsLostWhateverStepFails(t *testing.T) {
	t.Parallel()
	total := 0
	for seed := range uint64(4) {
		for _, f := range faults {
			runs, err := simulate(seed, f, false)
			must(t, err)
			total += runs
		}
	}
	t.Logf("%d runs", total)
}

func TestTheSimulationNoticesAMissingFsync(t *testing.T) {
	_, err := simulate(1, faults[1], true)
	t.Log(err)
	if err == nil {
		t.Fatal("without fsync, the simulation found nothing wrong")
	}
}
