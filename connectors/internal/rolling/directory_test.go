package rolling

import (
	"errors"
	"io/fs"
	"strconv"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// runPostponing does what the agent does with postponed events: it offers them again, before the later ones.
func (s scenario) runPostponing(t *testing.T, w *world) {
	w.reopens = s.reopens
	writer := newWriter(t, s.config, "out/%{bucket}", w)
	writer.descriptors.Release()
	writer.descriptors = descriptors.Claim(s.handles + w.Parallel())
	writer.encoder = framed{writer.encoder}
	writer.header = writer.encoder.Header()
	defer writer.Close()
	must(t, writer.Recover(t.Context(), w))

	var waiting []int
	for next := 0; next < len(s.buckets) || len(waiting) > 0; {
		for ; next < len(s.buckets) && len(waiting) < s.batch; next++ {
			waiting = append(waiting, next)
		}
		b := pipeline.NewBatch()
		for _, n := range waiting {
			b.Add([]byte(strconv.Itoa(n))).SetHeader("bucket", []byte(s.buckets[n]))
		}
		outcomes := new(pipeline.Outcomes)
		if err := writer.Write(t.Context(), b); !errors.As(err, &outcomes) {
			must(t, err)
		}
		var postponed []int
		for i, n := range waiting {
			if _, waits := outcomes.Postponed[i]; waits {
				postponed = append(postponed, n)
			}
		}
		waiting = postponed
		must(t, writer.Commit(t.Context(), w.checkpoint(0)))
		time.Sleep(checkEvery / 2)
	}
	w.refusing = nil
	must(t, writer.Commit(t.Context(), w.lastCheckpoint()))
	must(t, writer.health.Err())
}

func TestExactlyOnceAndInOrderWhicheverStepsADirectoryRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(2000) {
			s := newScenario(seed)
			w := newWorld(seed)
			w.refusing = func(dir string) bool { return dir != "out" && w.random.IntN(12) == 0 }
			s.runPostponing(t, w)
			if err := s.verify(w); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	})
}

func TestAFileThatCannotBeFinishedHoldsBackNoOther(t *testing.T) {
	r := newRig(t, Config{}, "%{h}")
	r.deliver("locked free")
	r.refusing = func(dir string) bool { return dir == "locked" }
	must(t, r.restart(Config{RollCount: 1}, "%{h}"))
	r.deliver("free")
	r.want("free", "free", "locked*")
	if err := r.writer.Commit(t.Context(), r.lastCheckpoint()); !errors.Is(err, fs.ErrPermission) || r.writer.health.Err() == nil {
		t.Errorf("a stop gives %v, and health says %v", err, r.writer.health.Err())
	}
	r.refusing = nil
	must(t, r.writer.Commit(t.Context(), r.lastCheckpoint()))
	r.want("free", "free", "locked")
	r.wantLost(0)
}

func TestAFaultThatAllEventsShareIsTheDestinations(t *testing.T) {
	for _, path := range []string{"out", "out/%{h}", "out/%Y"} {
		r := newRig(t, Config{}, path)
		r.refusing = func(string) bool { return true }
		err := r.writer.Write(t.Context(), agenttest.Batch(agenttest.Event{Headers: map[string]string{"h": "a"}}))
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if isDirectoryFault(&fs.PathError{Err: syscall.ENOSPC}) {
		t.Error("a full disk is taken for the fault of one directory")
	}
}
