package simulation

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// process stands for one run of the sluice program.
type process struct {
	*world
	agent *engine.Agent

	ctx       context.Context
	interrupt context.CancelFunc
	exited    chan struct{}
	err       error // of the command, once it has exited
	replays   sync.WaitGroup

	// The world's lock guards these.
	dead bool
	open map[*fake]bool
}

// load returns a process that has read a config, and does not run yet.
func (s *simulation) load(t topology, drain bool) *process {
	p := &process{world: s.world, exited: make(chan struct{}), open: map[*fake]bool{}}
	p.ctx, p.interrupt = context.WithCancel(context.Background())
	log := io.Discard
	if *onlySeed != 0 {
		log = s.t.Output()
	}
	s.writeConfig(t)
	s.must(s.change(t, func() (err error) {
		p.agent, err = engine.Load(s.configFile(), engine.Options{
			Components:   p.definitions(),
			Drain:        drain,
			CloseWindows: drain,
			NoSocket:     true,
			Log:          slog.New(slog.NewTextHandler(log, nil)),
		})
		return err
	}))
	p.notePaths()
	return p
}

func (s *simulation) configFile() string { return filepath.Join(s.dir, "agent.toml") }

func (s *simulation) writeConfig(t topology) {
	s.stored = nil
	s.must(os.WriteFile(s.configFile(), []byte(t.toml()), 0o600))
}

// launch runs the process's command in the background.
func (p *process) launch(command func(context.Context) error) {
	go func() {
		defer close(p.exited)
		p.err = command(p.ctx)
	}()
}

var errDead = errors.New("the process is dead")

// record changes the world under its lock, unless the process is dead. It reports whether it did.
func (p *process) record(change func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dead {
		return false
	}
	change()
	return true
}

// awaitExit fails the test unless the command returns in time.
func (p *process) awaitExit(limit time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(limit):
		p.t.Fatalf("VIOLATION: the agent still runs after %s\n%s", limit, describe(p.agent.Status()))
	}
}

// end cuts the process off from the world, as a kill would, and lets its goroutines finish.
func (p *process) end() {
	p.record(func() { p.dead = true })
	p.interrupt()
	p.awaitExit(time.Minute)
	p.replays.Wait()
	if p.anyOpen() != nil {
		time.Sleep(2 * hangTime) // A sink whose call hangs is closed when that returns.
	}
	if f := p.anyOpen(); f != nil {
		p.violation("%s was opened and never closed", f.env.Name)
	}
}

func (p *process) anyOpen() *fake {
	p.mu.Lock()
	defer p.mu.Unlock()
	for f := range p.open {
		return f
	}
	return nil
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
