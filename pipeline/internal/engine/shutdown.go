package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

// sourceGrace is how long a source has, once all else has stopped, to report its positions and return.
const sourceGrace = 10 * time.Second

var errInterrupted = errors.New("stopped before everything was delivered")

// shutDown waits for the sources to end, and then stops everything else in order.
func (r *running) shutDown() error {
	var errs []error

	// 1. Refuse reloads. Once a stop is requested, let full channels take what their sources still hold.
	r.endReloads()
	defer context.AfterFunc(r.stopRequested, r.overfill)()

	// 2. Wait until the sources have put all their events into the channels.
	r.finishSources()

	// 3. Let the sinks empty the channels.
	r.drainChannels()
	if r.mode == draining && r.stopRequested.Err() != nil {
		errs = append(errs, errInterrupted)
	}

	// 4. End every change to the topology, and wait for the components that a reload removed.
	r.maintenance.stop()
	<-r.maintenance.done
	final := r.endChanges()
	r.removing.Wait()
	if r.mode == draining {
		errs = append(errs, r.strandedError())
	}

	// 5. Stop the sinks, and then the control socket.
	for _, g := range final.groups {
		g.task.stop()
	}
	for _, g := range final.groups {
		errs = append(errs, g.task.wait())
	}
	if r.closeControl != nil {
		r.closeControl()
	}

	// 6. Close the channels. Those in memory save what they still hold.
	r.verifyStorage()
	freezeUpstreamPositions(final)
	for _, c := range final.allChannels() {
		errs = append(errs, r.closeChannel(c, final.nameOf(c)))
	}
	r.markChannelsClosed()

	// 7. Wait for those that were waiting for events to become safe: replays and sources. Reporters end here too.
	r.replacingLetters.Wait()
	deadline := time.Now().Add(sourceGrace)
	for _, s := range final.sources {
		errs = append(errs, s.reader.waitUntil(deadline))
	}
	for _, reporter := range final.reporters {
		errs = append(errs, reporter.task.waitUntil(deadline))
	}

	// 8. Save the positions, and close the filters, the ledger and the dead letters.
	errs = append(errs, r.closeStores())
	errs = append(errs, lossError(r.status()))
	errs = append(errs, r.stateLosses.since(r.started))
	return errors.Join(errs...)
}

// endReloads waits for a reload that is under way, and refuses later ones.
func (r *running) endReloads() {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	r.reloadsEnded = true
}

// endChanges keeps backlogs from changing the topology too, and returns what runs.
func (r *running) endChanges() topology {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	r.changesEnded = true
	return r.topology()
}

// overfill lets full channels take what their sources have read and could not read again.
func (r *running) overfill() {
	active := r.topology()
	for _, c := range active.channels {
		readOnce := func(s *config.Source) bool { return s.Traits().Recovery < pipeline.Rewound }
		if c.Name == active.config.DeadLetters.Channel || slices.ContainsFunc(active.config.SourcesOf(c.Name), readOnce) {
			c.overfill()
		}
	}
}

// freezeUpstreamPositions keeps a source from telling its broker of events that are only saved from memory. Whoever
// chose a memory channel behind a broker may have no disk that outlives the agent.
func freezeUpstreamPositions(active topology) {
	for _, s := range active.sources {
		inMemory := func(c *channel) bool {
			return !c.Traits().KeptOnClose && c.Backlog().Events > 0 && slices.Contains(s.Source().Channels, active.nameOf(c))
		}
		if s.Source().Traits().Recovery == pipeline.Rewound && slices.ContainsFunc(active.allChannels(), inMemory) {
			s.FreezePositions()
		}
	}
}

// finishSources waits until the sources, and those that a reload has removed, have stored all that they will send.
func (r *running) finishSources() {
	var finishing sync.WaitGroup
	for _, s := range r.topology().sources {
		finishing.Go(func() { r.finishSource(s) })
	}
	finishing.Wait()
	r.mu.Lock()
	removals := slices.Clone(r.removals)
	r.mu.Unlock()
	for _, removal := range removals {
		<-removal.done
	}
}

// drainChannels waits until the sinks have emptied the channels, for as long as each is worth waiting for.
func (r *running) drainChannels() {
	// A channel that keeps its events when it closes is waited for until this ends.
	keptEvents := r.stopRequested
	if r.mode == replaying {
		var cancel context.CancelFunc
		keptEvents, cancel = context.WithTimeout(r.stopRequested, r.shutdownTimeout())
		defer cancel()
	}

	active := r.topology()
	order := active.allChannels()
	if letters := active.channel(r.config().DeadLetters.Channel); letters != nil {
		order = append(order, letters) // the other channels' sinks may still add to it
	}
	for _, c := range order {
		switch {
		case sinksOf(active.config, active.nameOf(c)) == nil: // nothing would empty it
		case !c.Traits().KeptOnClose:
			_ = c.Drain(r.shutdownExpired) // what is left is saved when it closes
		case r.mode != serving:
			_ = c.Drain(keptEvents)
		}
	}
	if r.mode != serving {
		r.storage.Report("moving on from a backlog", r.updateBacklogs(r.shutdownExpired)) // so that the drained ones are deleted
	}
}

func (r *running) closeStores() (err error) {
	for _, s := range r.topology().sources {
		err = errors.Join(err, s.Close())
	}
	if ledger := r.existingLedger(); ledger != nil {
		err = errors.Join(err, ledger.Close())
	}
	return errors.Join(err, r.dead.Close())
}
