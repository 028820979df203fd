package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// mode is what a run is for.
type mode int

const (
	// serving runs until it is stopped.
	serving mode = iota
	// draining runs until the sources have ended and every channel is empty.
	draining
	// replaying runs for one replay of dead letters, with no sources and no reporters.
	replaying
)

// Run runs the agent until ctx ends or, with [Options.Drain], until all is delivered. It then stops the sources
// and keeps delivering until the config's shutdown_timeout. What is undelivered then is saved for the next run.
// It fails if it cannot start, if any event was lost, or if a drain is interrupted or leaves stranded events.
func (a *Agent) Run(ctx context.Context) error {
	if a.options.Drain {
		return a.run(ctx, draining, (*running).drain)
	}
	return a.run(ctx, serving, (*running).serve)
}

// drain returns early, since the shutdown itself waits for the sources and the channels.
func (r *running) drain() error {
	r.resumeStopped(r.stopRequested)
	return nil
}

// serve returns once the agent is to stop.
func (r *running) serve() error {
	var resuming sync.WaitGroup
	defer resuming.Wait()
	resuming.Go(func() { r.resumeStopped(r.stopRequested) })
	if r.options.Watch {
		r.watch(r.stopRequested)
	}
	<-r.stopRequested.Done()
	r.options.Log.Info("stopping", "timeout", r.shutdownTimeout())
	return nil
}

// run locks the data directory, starts the components, calls work, and shuts down when that returns.
func (a *Agent) run(ctx context.Context, mode mode, work func(*running) error) (err error) {
	lock, err := disk.LockDir(a.DataDir(), "the agent of "+a.config().File)
	if err != nil {
		return fmt.Errorf("data_dir %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	shutdownExpired, cancel := endingAfter(context.WithoutCancel(ctx), ctx, a.shutdownTimeout)
	defer cancel()
	channelsClosed, markChannelsClosed := context.WithCancel(context.WithoutCancel(ctx))
	defer markChannelsClosed()
	r := &running{
		Agent:              a,
		mode:               mode,
		started:            time.Now(),
		stopRequested:      ctx,
		shutdownExpired:    shutdownExpired,
		channelsClosed:     channelsClosed,
		markChannelsClosed: markChannelsClosed,
		lock:               lock,
		storage:            pipeline.NewEnv("data_dir", a.options.Log).Health,
		backlogAdded:       make(chan struct{}, 1),
		changeMu:           make(longLock, 1),
		reloadsEnded:       mode != serving,
		eventCounts:        eventCounts{},
	}
	if err := r.start(); err != nil {
		return err
	}
	err = work(r)
	return errors.Join(err, r.shutDown())
}

// start opens the stores, and starts every goroutine. After an error nothing is left open.
func (r *running) start() (err error) {
	if r.manifest, err = r.readManifest(); err != nil {
		return err
	}
	if r.dead, r.deadEnv, err = r.OpenDeadLetters(false); err != nil {
		return err
	}
	if err := r.startComponents(); err != nil {
		return errors.Join(err, r.closeStores())
	}
	r.serveControl()
	r.maintenance = startTask(r.channelsClosed, r.maintain)
	r.latestRun.Store(r)
	c := r.config()
	r.options.Log.Info("the agent is running", "sources", len(c.Sources), "channels", len(c.Channels), "sinks", len(c.Sinks))
	return nil
}

func (r *running) startComponents() error {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	t, err := r.prepare(r.stopRequested, r.config())
	if err != nil {
		return err
	}
	// On a full disk the files stay unfinished until a later start, and the agent can still drain.
	r.storage.Report("collecting unfinished files", r.collectUnfinished(t.next))
	r.metrics.Counter("reloads")
	r.metrics.Counter("rejected_reloads")
	r.apply(t)
	return nil
}
