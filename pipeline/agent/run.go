package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// sourceGrace is how long a source has, once all else has stopped, to report its positions and return.
const sourceGrace = 10 * time.Second

var errInterrupted = errors.New("stopped before everything was delivered")

// Run runs the agent until ctx ends or, with [Options.Drain], until all is delivered. It then stops the sources
// and keeps delivering until the config's shutdown_timeout. It fails if it cannot start, if a drain is
// interrupted, or if stopping lost events.
func (a *Agent) Run(ctx context.Context) error {
	return a.run(ctx, func(r *running) error {
		if a.options.Drain {
			return r.carry(ctx, shift{feed: (*flow.Flow).RunSource, backlog: ctx, mustFinish: true})
		}
		return r.carry(ctx, shift{feed: (*flow.Flow).RunSource, work: func() error {
			<-ctx.Done()
			a.options.Log.Info("stopping", "timeout", a.config.Agent.ShutdownTimeout)
			return nil
		}})
	})
}

// run opens the agent for the duration of work.
func (a *Agent) run(ctx context.Context, work func(*running) error) error {
	unlock, err := disk.Lock(a.DataDir(), "the agent of "+a.config.File)
	if err != nil {
		return fmt.Errorf("data_dir %w", err)
	}
	abort, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(a.config.Agent.ShutdownTimeout):
			giveUp()
		case <-abort.Done():
		}
	})()

	r, err := a.open(ctx, abort)
	if err == nil {
		a.current.Store(r)
		err = errors.Join(work(r), r.closeStores())
	}
	return errors.Join(err, unlock())
}

// shift is what differs between running, draining and replaying.
type shift struct {
	// feed runs a flow's source.
	feed func(*flow.Flow, flow.Signals) error
	// work, if set, runs beside the sources.
	work func() error
	// backlog, if set, bounds a wait for the channels that would keep their events anyway.
	backlog context.Context
	// mustFinish makes it an error to be stopped.
	mustFinish bool
}

// carry runs the sinks and the flows until the sources finish or ctx ends, and stops them in order.
func (r *running) carry(ctx context.Context, s shift) error {
	var sinks, flows, sources tasks
	sinksStop, stopSinks := context.WithCancel(r.abort)
	defer stopSinks()
	giveUp, releaseSources := context.WithCancel(context.Background())
	defer releaseSources()

	for _, g := range r.groups {
		sinks.start(func() error { return g.Run(sinksStop) })
	}
	for _, f := range r.flows {
		finish, quiet := context.WithCancel(r.abort)
		defer quiet()
		sources.start(func() error { return s.feed(f, flow.Signals{Stop: ctx, Quiet: quiet, GiveUp: giveUp}) })
		flows.start(func() error { f.Run(finish); return nil })
	}
	stopControl := r.serveControl()
	r.options.Log.Info("the agent is running", "sources", len(r.flows), "channels", len(r.channels), "sinks", len(r.config.Sinks))

	var errs []error
	if s.work != nil {
		errs = append(errs, s.work())
	}
	errs = append(errs, flows.wait(context.Background()))
	r.drainChannels(s.backlog)
	if s.mustFinish && ctx.Err() != nil {
		errs = append(errs, errInterrupted)
	}
	stopControl()
	stopSinks()
	errs = append(errs, sinks.wait(context.Background()), r.closeChannels())

	releaseSources()
	grace, cancel := context.WithTimeout(context.Background(), sourceGrace)
	defer cancel()
	return errors.Join(append(errs, sources.wait(grace))...)
}

// drainChannels waits until the sinks have emptied the channels. For those whose events would otherwise be gone
// it waits until the shutdown deadline, and for the others until backlog ends, or not at all if that is nil.
func (r *running) drainChannels(backlog context.Context) {
	order := slices.Clone(r.channels)
	if i := slices.IndexFunc(order, func(c *channel) bool { return c.Channel == r.dead.Channel }); i >= 0 {
		order = append(order, order[i]) // the other channels' sinks may still add to it
	}
	for _, c := range order {
		switch {
		case !slices.ContainsFunc(r.groups, func(g *delivery.Group) bool { return g.Channel == c.Channel }):
		case !c.Traits.KeptOnClose:
			_ = c.Drain(r.abort) // what is left is counted when it closes
		case backlog != nil:
			_ = c.Drain(backlog)
		}
	}
}

// tasks is goroutines that are waited for together.
type tasks struct {
	group sync.WaitGroup
	mu    sync.Mutex
	errs  []error
}

func (t *tasks) start(task func() error) {
	t.group.Go(func() {
		err := task()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.errs = append(t.errs, err)
	})
}

func (t *tasks) wait(ctx context.Context) error {
	done := make(chan struct{})
	go func() {
		t.group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return errors.Join(t.errs...)
	case <-ctx.Done():
		return errors.New("a component did not stop in time")
	}
}
