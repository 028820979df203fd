package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
)

const (
	progressEvery = time.Second
	// heldLettersWait bounds the wait for the letters that a full store was holding back.
	heldLettersWait = 2 * time.Second
)

// Replay asks for dead letters to be sent in again.
type Replay struct {
	Which DeadLetterQuery
	// RepairType, if set, is a type of interceptor that sees each event first, and RepairKeys holds its table.
	// A letter that it fails stays; one that it drops is deleted.
	RepairType string
	RepairKeys map[string]any

	// To, if set, is the stage that they enter in place of the one that failed them. It is named as for a tap.
	To string
	// ToSource, if set, is the source whose filters and channels they pass, in place of their own.
	ToSource string
	// Routes, if set, replace the channels that earlier stages chose.
	Routes []string
	// Cut also sends the letters that hold only a part of their event. Each gets the header [flat.DeadCut].
	Cut bool

	// Progress, if set, is called about once a second.
	Progress func(Replayed) `json:"-"`
}

// Replayed says what became of the chosen dead letters.
type Replayed struct {
	// Sent entered their stage again, and FailedAgain of their events are new dead letters.
	Sent, FailedAgain int
	// Unrepaired were failed by the repair filter, and stay. Dropped were filtered out by it.
	Unrepaired, Dropped int
	// Stranded stay because the config no longer has their source, their stage or one of their channels.
	Stranded int
	// Cut stay because they hold only a part of their event.
	Cut int
	// Busy were passed over because another replay or a purge has them.
	Busy int
}

// Replay sends the chosen dead letters in at the stage where they failed, and deletes each once its event is safe.
// If [Agent.Run] has been called, that run does it. Otherwise the agent runs for the replay, without its sources.
func (a *Agent) Replay(ctx context.Context, request Replay) (result Replayed, err error) {
	if r := a.latestRun.Load(); r != nil {
		return r.replay(ctx, request)
	}
	err = a.run(ctx, replaying, func(r *running) (err error) {
		result, err = r.replay(ctx, request)
		return err
	})
	return result, err
}

// resumeStopped sends on the events that an earlier stop had to leave among the dead letters.
func (r *running) resumeStopped(ctx context.Context) {
	if !r.dead.HasStopped() {
		return
	}
	done, err := r.replay(ctx, Replay{Which: DeadLetterQuery{Reason: deadletter.StopReason}})
	if err == nil && done.Stranded+done.Busy == 0 && ctx.Err() == nil {
		r.options.Log.Info("the events that the last stop had kept were sent on", "events", done.Sent)
		err = r.dead.ClearStopped()
	}
	if ctx.Err() == nil && (err != nil || done.Stranded > 0) {
		r.options.Log.Error("events that the last stop had kept are still dead letters; send them on with `sluice dlq replay`",
			"error", err)
	}
}

// replayer is one replay. It holds no lock, so reloads, purges and other replays go on beside it.
type replayer struct {
	*running
	request Replay
	repair  pipeline.Interceptor
	stage   string                      // the label of request.To
	targets map[targetKey]*replayTarget // nil for letters that have none
	pending int64                       // the bytes that the targets have gathered
	next    uint64                      // the first letter that it has not seen

	resultMu sync.Mutex
	result   Replayed
}

func (r *running) replay(ctx context.Context, request Replay) (Replayed, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	unregister := context.AfterFunc(r.stopRequested, func() { cancel(errors.New("the agent is stopping")) })
	defer unregister()
	p := &replayer{running: r, request: request, targets: map[targetKey]*replayTarget{}}
	if err := p.checkDestination(); err != nil {
		return Replayed{}, err
	}
	if request.RepairType != "" {
		var err error
		if p.repair, err = r.openRepair(ctx, request); err != nil {
			return Replayed{}, fmt.Errorf("repair filter: %w", err)
		}
		if closer, ok := p.repair.(io.Closer); ok {
			defer closer.Close()
		}
	}
	progress := startTask(ctx, func(ctx context.Context) error {
		for sleep(ctx, progressEvery) {
			if request.Progress != nil {
				request.Progress(p.soFar())
			}
		}
		return nil
	})
	err := p.run(ctx)
	progress.stop()
	<-progress.done
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return p.soFar(), err
}

// count changes the result.
func (p *replayer) count(change func(*Replayed)) {
	p.resultMu.Lock()
	defer p.resultMu.Unlock()
	change(&p.result)
}

// soFar returns the result up to now.
func (p *replayer) soFar() Replayed {
	p.resultMu.Lock()
	defer p.resultMu.Unlock()
	return p.result
}

// run replays the stored letters. If the store was full, it goes on with those that were waiting for room.
func (p *replayer) run(ctx context.Context) error {
	began := time.Now()
	wasFull := p.dead.Held() != nil
	if wasFull {
		sleep(ctx, time.Millisecond) // a letter's time is no finer, and those that fail again must be later
	}
	entered := map[*source]uint64{}
	for _, s := range p.topology().sources {
		entered[s] = s.Entered()
	}
	chosen := p.request.Which.Matcher()
	seen, err := p.pass(ctx, chosen)
	for wasFull && seen > 0 && err == nil {
		p.awaitHeldLetters(ctx, entered)
		seen, err = p.pass(ctx, func(l deadletter.Letter) bool { return l.Time.Before(began) && chosen(l) })
	}
	return err
}

// awaitHeldLetters waits until the batches that the sources held have passed, or the store is full again.
func (p *replayer) awaitHeldLetters(ctx context.Context, entered map[*source]uint64) {
	ctx, cancel := context.WithTimeout(ctx, heldLettersWait)
	defer cancel()
	for s, count := range entered {
		for sleep(ctx, 20*time.Millisecond) {
			if s.HasPassed(count) || p.dead.Held() != nil {
				break
			}
		}
	}
}

// pass replays the chosen letters that it has not seen yet, and returns how many those were.
func (p *replayer) pass(ctx context.Context, chosen func(deadletter.Letter) bool) (seen int, err error) {
	defer p.releaseGathered()
	_, err = p.dead.Scan(func(l deadletter.Letter) error {
		if l.Number < p.next || !chosen(l) {
			return ctx.Err()
		}
		p.next = l.Number + 1
		seen++
		return p.gather(ctx, l)
	})
	if err != nil {
		return seen, err
	}
	return seen, p.sendGathered(ctx)
}
