package rolling

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func (r *rig) wantLost(events int) {
	r.t.Helper()
	if sick := r.writer.health.Err() != nil; r.lost != events || sick != (events > 0) {
		r.t.Errorf("%d events were reported lost, want %d; health says %v", r.lost, events, r.writer.health.Err())
	}
}

// disturbances are what another program may do to a file that holds "a b". Each gives the files that are left: when
// the writer has it open, and when not.
var disturbances = map[string]struct {
	do                   func(w *world, name string)
	open, closed         []string
	lostOpen, lostClosed int
}{
	"removed": {
		do:   func(w *world, name string) { delete(w.files, name) },
		open: []string{"a b"}, lostClosed: 2,
	},
	"replaced": {
		do:   func(w *world, name string) { w.files[name] = &node{data: []byte("another's text")} },
		open: []string{"another's text*", "a b"}, closed: []string{"another's text*"}, lostClosed: 2,
	},
	"replaced by a copy": {
		do:   func(w *world, name string) { w.files[name] = &node{data: []byte("a\nb\n")} },
		open: []string{"a b"}, closed: []string{"a b"},
	},
	"emptied": {
		do:   func(w *world, name string) { w.files[name].data = nil },
		open: []string{"*"}, closed: []string{"*"}, lostOpen: 2, lostClosed: 2,
	},
	"cut short": {
		do:   func(w *world, name string) { w.files[name].data = []byte("a") },
		open: []string{"a*"}, closed: []string{"a*"}, lostOpen: 2, lostClosed: 2,
	},
}

func TestDisturbedFileIsRescuedOrReported(t *testing.T) {
	for name, d := range disturbances {
		begin := func(t *testing.T) *rig {
			r := newRig(t, Config{}, "out")
			r.reopens = true
			must(t, r.restart(Config{}, "out"))
			r.deliver("a b")
			return r
		}
		t.Run(name+" while idle", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := begin(t)
				d.do(r.world, r.names()[0])
				time.Sleep(checkEvery)
				must(t, r.writer.Commit(t.Context(), r.checkpoint(0)))
				r.want(d.open...)
				r.wantLost(d.lostOpen)
			})
		})
		t.Run(name+" before a stop", func(t *testing.T) {
			r := begin(t)
			d.do(r.world, r.names()[0])
			must(t, r.writer.Commit(t.Context(), r.lastCheckpoint()))
			r.want(d.open...)
			r.wantLost(d.lostOpen)
		})
		t.Run(name+" while closed to make room", func(t *testing.T) {
			r := begin(t)
			must(t, r.writer.makeRoom(t.Context(), maxHandles))
			d.do(r.world, r.names()[0])
			must(t, r.writer.Commit(t.Context(), r.lastCheckpoint()))
			r.want(d.closed...)
			r.wantLost(d.lostClosed)
		})
		t.Run(name+" after a kill", func(t *testing.T) {
			r := begin(t)
			d.do(r.world, r.names()[0])
			must(t, r.restart(Config{}, "out"))
			r.want(d.closed...)
			r.wantLost(d.lostClosed)
		})
	}
}

func TestBatchThatMeetsARemovedFileIsWrittenOnce(t *testing.T) {
	r := newRig(t, Config{}, "%{h}")
	r.deliver("a b")
	delete(r.files, r.names()[1])
	r.deliver("a b c")
	r.want("a", "a*", "b", "b*", "c*")
	r.wantLost(0)
}

func TestBatchIsNotAppendedToAFileThatWasReplacedWhileClosed(t *testing.T) {
	r := newRig(t, Config{}, "out")
	r.reopens = true
	must(t, r.restart(Config{}, "out"))
	r.deliver("a b")
	must(t, r.writer.makeRoom(t.Context(), maxHandles))
	r.files[r.names()[0]] = &node{data: []byte("x\ny\n")}
	r.deliver("c")
	r.want("x y*", "c*")
	r.wantLost(2)
}

func TestFinishedFileThatAReaderTookIsNoLoss(t *testing.T) {
	for step := 1; ; step++ {
		r := newRig(t, Config{}, "out")
		r.deliver("a")
		r.failAt = r.steps + step
		if r.writer.Commit(t.Context(), r.lastCheckpoint()) == nil {
			return
		}
		if name := r.names()[0]; strings.HasSuffix(name, ".log") {
			delete(r.files, name)
		}
		r.failAt = 0
		r.kill()
		must(t, r.restart(Config{}, "out"))
		r.wantLost(0)
	}
}

func TestKillDuringARescueLeavesOneCopyOrAReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for step := 1; ; step++ {
			r := newRig(t, Config{}, "out")
			r.deliver("a b")
			must(t, r.Record())
			delete(r.files, r.names()[0])
			r.failAt = r.steps + step
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			err := r.writer.Commit(ctx, r.lastCheckpoint())
			cancel()
			if err == nil {
				return
			}
			r.failAt = 0
			r.kill()
			must(t, r.restart(Config{}, "out"))
			if r.lost == 0 {
				r.want("a b")
			} else {
				r.want()
				r.wantLost(2)
			}
		}
	})
}
