package simulation

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/engine"
	"github.com/sluice-stream/sluice/pipeline/status"
)

const (
	// stopGrace is what a stop may take beyond the shutdown timeout: 5 s for the sinks to finish, and a moment to give up
	// on one that hangs.
	stopGrace = 5*time.Second + sinkTimeout
	// drainLimit is far more than an agent needs to deliver all events once the faults are over.
	drainLimit = 2 * time.Minute
)

func (s *simulation) start(t topology) {
	s.process = s.load(t, false)
	s.process.launch(s.process.agent.Run)
	synctest.Wait()
	if !s.process.agent.Status().Ready {
		s.process.awaitExit(time.Minute)
		s.t.Fatalf("VIOLATION: the agent did not start: %v", s.process.err)
	}
}

func (s *simulation) stop() {
	s.process.interrupt()
	s.finish(s.current().shutdownTimeout + stopGrace)
}

func (s *simulation) drain(t topology) {
	s.process = s.load(t, true)
	s.process.launch(s.process.agent.Run)
	s.finish(drainLimit)
	s.promiseRows()
}

// finish waits for a planned end of the process, which has to leave all that it accepted delivered or on disk.
func (s *simulation) finish(limit time.Duration) {
	p := s.process
	p.awaitExit(limit)
	p.end()
	if p.err != nil {
		s.t.Log("the agent exited with:", p.err)
	}
	for _, e := range s.events {
		if e.promise == accepted {
			e.promise = safe
		}
	}
	s.readDisk() // This notes the events that the stop has made dead letters, before the next start sends them on.
	s.checkSafety()
	s.checkAccount()
}

// crash leaves the data directory as it is at this instant, and lets the process do nothing more to the world.
func (s *simulation) crash() {
	p := s.process
	data := p.agent.DataDir()
	copied := filepath.Join(s.dir, "copy")
	s.must(os.CopyFS(copied, os.DirFS(data)))
	p.end()
	s.must(errors.Join(os.RemoveAll(data), os.Rename(copied, data)))
	for _, e := range s.events {
		e.beforeCrash = true
		if e.promise == accepted {
			e.promise = unpromised
		}
	}
}

func (s *simulation) reload(to topology) {
	s.writeConfig(to)
	err := s.change(to, func() error {
		_, err := s.process.agent.Reload(s.process.ctx)
		return err
	})
	s.process.notePaths()
	if err == nil {
		return
	}
	s.writeConfig(s.current())
	s.t.Log("the reload was rejected:", err)
	for _, expected := range []string{errInjected.Error(), "needs a restart", "reload again later"} {
		if strings.Contains(err.Error(), expected) {
			return
		}
	}
	s.violation("a sound config was rejected")
}

// replay starts a replay, which goes on beside the rest of the script. Faults, reloads and stops may all end it early.
func (s *simulation) replay() {
	p := s.process
	p.replays.Go(func() { _, _ = p.agent.Replay(p.ctx, engine.Replay{}) })
}

// replayStopped has a process of its own do the replay, and interrupts that if it takes long.
func (s *simulation) replayStopped() {
	const patience = 3 * time.Second
	p := s.load(s.current(), false)
	p.launch(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err := p.agent.Replay(ctx, engine.Replay{})
		return err
	})
	s.process = p
	s.finish(patience + s.current().shutdownTimeout + stopGrace)
}

// settle waits until the running agent has read its feeds to their ends, and holds no event.
func (s *simulation) settle() {
	for began := time.Now(); time.Since(began) < drainLimit; {
		time.Sleep(330 * time.Millisecond)
		synctest.Wait()
		holdsEvents := func(c status.Component) bool { return c.Queued > 0 }
		if s.unreadFeed() == "" && !slices.ContainsFunc(s.process.agent.Status().Components, holdsEvents) {
			return
		}
	}
	s.violation("the agent is stuck, though all faults are over\n%s", describe(s.process.agent.Status()))
}

// unreadFeed returns a feed that the agent has not finished with, or "".
func (w *world) unreadFeed() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.current().sources {
		f := w.feed(owner(s.name))
		finished := f.unread == 0
		if s.kind == "rewound" || s.kind == "bookmarked" {
			finished = f.logs[0].safe == f.logs[0].length && f.logs[1].safe == f.logs[1].length
		}
		if !finished {
			return owner(s.name)
		}
	}
	return ""
}
