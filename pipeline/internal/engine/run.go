package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// sourceGrace is how long a source has, once all else has stopped, to report its positions and return.
const sourceGrace = 10 * time.Second

var errInterrupted = errors.New("stopped before everything was delivered")

// Run runs the agent until ctx ends or, with [Options.Drain], until all is delivered. It then stops the sources
// and keeps delivering until the config's shutdown_timeout. What is undelivered then is saved for the next run.
// It fails if it cannot start, if any event was lost, or if a drain is interrupted or leaves stranded events.
func (a *Agent) Run(ctx context.Context) error {
	if a.options.Drain {
		return a.run(ctx, shift{reads: true, backlog: ctx, mustFinish: true, work: func(r *running) error {
			r.resumeStopped(ctx)
			return nil
		}})
	}
	return a.run(ctx, shift{reads: true, work: func(r *running) error {
		var resuming sync.WaitGroup
		defer resuming.Wait()
		resuming.Go(func() { r.resumeStopped(ctx) })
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
	if a.storageOnly {
		if err := a.loadWhole(); err != nil {
			return err
		}
	}
	lock, err := disk.LockDir(a.DataDir(), "the agent of "+a.config().File)
	if err != nil {
		return fmt.Errorf("data_dir %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	abort, giveUp := lagging(context.WithoutCancel(ctx), ctx, a.shutdownTimeout)
	defer giveUp()
	release, releaseSources := context.WithCancel(context.WithoutCancel(ctx))
	defer releaseSources()
	r := &running{
		Agent: a, started: time.Now(), reads: s.reads, stop: ctx, abort: abort, release: release, sealed: s.backlog != nil,
		lock: lock, storage: pipeline.NewEnv("data_dir", a.options.Log).Health, backlogged: make(chan struct{}, 1),
		changing: make(longLock, 1),
	}
	if r.manifest, err = a.readManifest(); err != nil {
		return err
	}
	if r.dead, r.deadEnv, err = a.openDeadLetters(false); err != nil {
		return err
	}
	if err := r.start(); err != nil {
		return errors.Join(err, r.closeStores())
	}
	err = r.carry(s, releaseSources)
	return errors.Join(err, r.closeStores(), lossError(r.status()))
}

func (r *running) start() error {
	r.changing.Lock()
	defer r.changing.Unlock()
	p, err := r.plan(r.stop, r.config())
	if err != nil {
		return err
	}
	// On a full disk the files stay unfinished until a later start, and the agent can still drain.
	r.storage.Report("collecting unfinished files", r.collectUnfinished(p.next))
	r.metrics.Counter("reloads")
	r.metrics.Counter("rejected_reloads")
	r.apply(p)
	return nil
}

// carry works until the sources finish or are stopped, and then stops the rest in order.
func (r *running) carry(s shift, releaseSources func()) error {
	r.serveControl()
	upkeep := startTask(r.release, func(ctx context.Context) error {
		var both sync.WaitGroup
		both.Go(func() { r.keepUp(ctx) })
		both.Go(func() { r.keepAdvancing(ctx) })
		both.Wait()
		return nil
	})
	r.current.Store(r)
	c := r.config()
	r.options.Log.Info("the agent is running", "sources", len(c.Sources), "channels", len(c.Channels), "sinks", len(c.Sinks))
	errs := []error{s.work(r)}

	r.seal()
	defer context.AfterFunc(r.stop, r.overfill)()
	r.finishSources()
	r.drainChannels(s.backlog)
	if s.mustFinish && r.stop.Err() != nil {
		errs = append(errs, errInterrupted)
	}

	upkeep.stop()
	<-upkeep.done
	parts := r.halt()
	r.retirements.Wait()
	if s.mustFinish {
		errs = append(errs, r.strandedError())
	}
	for _, g := range parts.groups {
		g.task.stop()
	}
	for _, g := range parts.groups {
		errs = append(errs, g.task.wait())
	}
	if r.closeControl != nil {
		r.closeControl()
	}
	r.verifyStorage()
	freezeUpstreamPositions(parts)
	for _, c := range parts.allChannels() {
		errs = append(errs, r.closeChannel(c, parts.nameOf(c)))
	}

	releaseSources()
	r.exchanges.Wait()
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

// seal ends reloads.
func (r *running) seal() {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.sealed = true
}

// halt ends every other change too, and returns what runs.
func (r *running) halt() parts {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.halted = true
	return r.now()
}

// overfill lets full channels take what their sources have read and could not read again.
func (r *running) overfill() {
	parts := r.now()
	for _, c := range parts.channels {
		readOnce := func(s *config.Source) bool { return s.Recovery() < pipeline.Rewound }
		if c.Name == parts.config.DeadLetters.Channel || slices.ContainsFunc(parts.config.SourcesOf(c.Name), readOnce) {
			c.overfill()
		}
	}
}

// freezeUpstreamPositions keeps a source from telling its broker of events that are only saved from memory. Whoever
// chose a memory channel behind a broker may have no disk that outlives the agent.
func freezeUpstreamPositions(parts parts) {
	for _, s := range parts.sources {
		inMemory := func(c *channel) bool {
			return !c.Traits().KeptOnClose && c.Backlog().Events > 0 && slices.Contains(s.Source().Channels, parts.nameOf(c))
		}
		if s.Source().Recovery() == pipeline.Rewound && slices.ContainsFunc(parts.allChannels(), inMemory) {
			s.FreezePositions()
		}
	}
}

// finishSources waits until the sources, and those that a reload has removed, have stored all that they will send.
func (r *running) finishSources() {
	var finishing sync.WaitGroup
	for _, source := range r.now().sources {
		finishing.Go(source.finish)
	}
	finishing.Wait()
	r.mu.Lock()
	leaving := slices.Clone(r.leaving)
	r.mu.Unlock()
	for _, d := range leaving {
		<-d.done
	}
}

// drainChannels waits until the sinks have emptied the channels. For those in memory it waits until the shutdown
// deadline, and for the others until backlog ends, or not at all if that is nil.
func (r *running) drainChannels(backlog context.Context) {
	parts := r.now()
	order := parts.allChannels()
	if letters := parts.channel(r.config().DeadLetters.Channel); letters != nil {
		order = append(order, letters) // the other channels' sinks may still add to it
	}
	for _, c := range order {
		switch {
		case sinksOf(parts.config, parts.nameOf(c)) == nil:
		case !c.Traits().KeptOnClose:
			_ = c.Drain(r.abort) // what is left is saved when it closes
		case backlog != nil:
			_ = c.Drain(backlog)
		}
	}
	if backlog != nil {
		r.storage.Report("moving on from a backlog", r.advance(r.abort)) // so that the drained ones are deleted
	}
}

// warn logs the error of something that a reload has stopped.
func (r *running) warn(err error) {
	if err != nil {
		r.options.Log.Error("a component that a reload changed did not stop cleanly", "error", err)
	}
}
