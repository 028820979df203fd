package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// sourceGrace is how long a source has, once all else has stopped, to report its positions and return.
const sourceGrace = 10 * time.Second

var errInterrupted = errors.New("stopped before everything was delivered")

// Run runs the agent until ctx ends or, with [Options.Drain], until all is delivered. It then stops the sources
// and keeps delivering until the config's shutdown_timeout. It fails if it cannot start, if a drain is
// interrupted, or if stopping lost events.
func (a *Agent) Run(ctx context.Context) error {
	if a.options.Drain {
		return a.run(ctx, shift{reads: true, backlog: ctx, mustFinish: true, work: func(*running) error { return nil }})
	}
	return a.run(ctx, shift{reads: true, work: func(r *running) error {
		if a.options.Watch {
			r.watch(ctx)
		}
		<-ctx.Done()
		a.options.Log.Info("stopping", "timeout", a.shutdownTimeout())
		return nil
	}})
}

// shift is what differs between running, draining and replaying.
type shift struct {
	// reads says that the sources and reporters run.
	reads bool
	// work runs beside them.
	work func(*running) error
	// backlog, if set, bounds a wait for the channels that would keep their events anyway.
	backlog context.Context
	// mustFinish makes it an error to be stopped.
	mustFinish bool
}

// run holds the data directory for the duration of a shift.
func (a *Agent) run(ctx context.Context, s shift) (err error) {
	unlock, err := disk.Lock(a.DataDir(), "the agent of "+a.config().File)
	if err != nil {
		return fmt.Errorf("data_dir %w", err)
	}
	defer func() { err = errors.Join(err, unlock()) }()

	abort, giveUp := lagging(context.WithoutCancel(ctx), ctx, a.shutdownTimeout)
	defer giveUp()
	release, releaseSources := context.WithCancel(context.WithoutCancel(ctx))
	defer releaseSources()
	r := &running{Agent: a, started: time.Now(), reads: s.reads, stop: ctx, abort: abort, release: release, sealed: s.backlog != nil}
	if r.dead, r.deadEnv, err = a.openDeadLetters(false); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.closeStores()) }()

	start, err := r.plan(ctx, a.config())
	if err != nil {
		return err
	}
	r.metrics.Counter("reloads")
	r.metrics.Counter("rejected_reloads")
	r.apply(start)
	return r.carry(s, releaseSources)
}

// carry works until the sources finish or are stopped, and then stops the rest in order.
func (r *running) carry(s shift, releaseSources func()) error {
	stopControl := r.serveControl()
	r.current.Store(r)
	c := r.config()
	r.options.Log.Info("the agent is running", "sources", len(c.Sources), "channels", len(c.Channels), "sinks", len(c.Sinks))
	errs := []error{s.work(r)}

	parts := r.seal()
	var finishing sync.WaitGroup
	for _, source := range parts.sources {
		finishing.Go(source.finish)
	}
	finishing.Wait()
	r.retirements.Wait()
	r.drainChannels(s.backlog, parts)
	if s.mustFinish && r.stop.Err() != nil {
		errs = append(errs, errInterrupted)
	}

	stopControl()
	for _, g := range parts.groups {
		g.task.stop()
	}
	for _, g := range parts.groups {
		errs = append(errs, g.task.wait())
	}
	for _, c := range parts.channels {
		errs = append(errs, c.close())
	}

	releaseSources()
	grace, cancel := context.WithTimeout(context.Background(), sourceGrace)
	defer cancel()
	for _, source := range parts.sources {
		errs = append(errs, source.reader.waitUntil(grace))
	}
	for _, reporter := range parts.reporters {
		errs = append(errs, reporter.task.waitUntil(grace))
	}
	return errors.Join(errs...)
}

// seal ends reloads, and returns what runs.
func (r *running) seal() parts {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.sealed = true
	return r.now()
}

// drainChannels waits until the sinks have emptied the channels. For those whose events would otherwise be gone
// it waits until the shutdown deadline, and for the others until backlog ends, or not at all if that is nil.
func (r *running) drainChannels(backlog context.Context, parts parts) {
	order := slices.Clone(parts.channels)
	if letters := parts.channel(r.config().DeadLetters.Channel); letters != nil {
		order = append(order, letters) // the other channels' sinks may still add to it
	}
	for _, c := range order {
		switch {
		case len(parts.groupsOf(c)) == 0:
		case !c.Traits().KeptOnClose:
			_ = c.Drain(r.abort) // what is left is counted when it closes
		case backlog != nil:
			_ = c.Drain(backlog)
		}
	}
}

// warn logs the error of something that a reload has stopped.
func (r *running) warn(err error) {
	if err != nil {
		r.options.Log.Error("a component that a reload changed did not stop cleanly", "error", err)
	}
}
