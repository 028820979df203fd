package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

var replayBatch = pipeline.Size{Events: 1000, Bytes: 1 << 20}

// Replay asks for dead letters to be sent in again.
type Replay struct {
	Which DeadLetterQuery
	// RepairType, if set, is a type of interceptor that sees each event first, and RepairKeys holds its table.
	// A letter that it fails stays; one that it drops is deleted.
	RepairType string
	RepairKeys map[string]any
}

// Replayed says what became of the chosen dead letters.
type Replayed struct {
	// Sent entered their stage again, and FailedAgain of their events are new dead letters.
	Sent, FailedAgain int
	// Unrepaired were failed by the repair filter, and stay. Dropped were filtered out by it.
	Unrepaired, Dropped int
	// Stranded stay because the config no longer has their stage.
	Stranded int
}

// Replay sends the chosen dead letters in at the stage where they failed, and deletes each once its event is safe.
// If the agent is running, in any process, that does it. Otherwise it runs here, without its sources.
func (a *Agent) Replay(ctx context.Context, request Replay) (Replayed, error) {
	result, err := control.Call[Replayed](ctx, a.DataDir(), "replay", request)
	if !errors.Is(err, control.ErrNotRunning) {
		return result, err
	}
	backlog, leave := context.WithCancel(ctx)
	defer leave()
	err = a.run(ctx, shift{backlog: backlog, work: func(r *running) (err error) {
		result, err = r.replay(ctx, request)
		time.AfterFunc(a.shutdownTimeout(), leave)
		return err
	}})
	return result, err
}

// replayer gathers letters by their way back in.
type replayer struct {
	*running
	repair pipeline.Interceptor
	ways   map[[2]string]*way // by source and stage; nil for one that is gone
	result Replayed
}

// way leads to one stage.
type way struct {
	limit   pipeline.Size
	send    func(context.Context, *pipeline.Batch) (failed int, err error)
	batch   *pipeline.Batch
	numbers []uint64
}

func (r *running) replay(ctx context.Context, request Replay) (Replayed, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.repairs.Lock()
	defer r.repairs.Unlock()
	p := &replayer{running: r, ways: map[[2]string]*way{}}
	if request.RepairType != "" {
		var err error
		if p.repair, err = r.openRepair(ctx, request); err != nil {
			return Replayed{}, fmt.Errorf("repair filter: %w", err)
		}
		if closer, ok := p.repair.(io.Closer); ok {
			defer closer.Close()
		}
	}

	_, err := r.dead.Scan(func(l deadletter.Letter) error {
		if !request.Which.matches(l) {
			return nil
		}
		return p.add(ctx, l)
	})
	for _, w := range p.ways {
		if err == nil && w != nil {
			err = p.flush(ctx, w)
		}
	}
	return p.result, err
}

func (r *running) openRepair(ctx context.Context, request Replay) (pipeline.Interceptor, error) {
	i := slices.IndexFunc(r.options.Components, func(d pipeline.Definition) bool {
		return d.Kind == pipeline.KindInterceptor && d.Type == request.RepairType
	})
	if i < 0 {
		return nil, fmt.Errorf("the agent has no interceptor type %q", request.RepairType)
	}
	env := pipeline.NewEnv("repair", r.options.Log.With("interceptor", "repair"))
	env.ConfigDir, env.CacheDir = r.config().Dir, r.config().CacheDir()
	return OpenInterceptor(ctx, r.options.Components[i], request.RepairKeys, env)
}

func (p *replayer) add(ctx context.Context, l deadletter.Letter) error {
	key := [2]string{l.Source, l.Stage}
	w, known := p.ways[key]
	if !known {
		w = p.wayTo(l.Source, l.Stage)
		p.ways[key] = w
	}
	if w == nil {
		p.result.Stranded++
		return nil
	}
	if w.batch == nil {
		w.batch = pipeline.NewBatch()
	}
	w.batch.AddCopy(l.Event)
	if w.numbers = append(w.numbers, l.Number); w.batch.Full(w.limit) {
		return p.flush(ctx, w)
	}
	return nil
}

func (p *replayer) wayTo(source, stage string) *way {
	for _, g := range p.now().groups {
		for _, m := range g.Members {
			if m.Label() == stage {
				return &way{limit: replayBatch.Min(g.Limit()), send: g.Replay}
			}
		}
	}
	for _, f := range p.now().sources {
		if in, ok := f.Entrance(stage); ok && slices.Contains(strings.Split(source, ","), f.Name) {
			return &way{limit: replayBatch.Min(f.Limit()), send: in.Replay}
		}
	}
	return nil
}

func (p *replayer) flush(ctx context.Context, w *way) error {
	b, numbers := w.batch, w.numbers
	if w.batch, w.numbers = nil, nil; b == nil {
		return nil
	}
	var repaired pipeline.Result
	if p.repair != nil {
		var err error
		if repaired, err = (pipeline.Step{Name: "repair", Interceptor: p.repair}).Apply(ctx, b); err != nil {
			return fmt.Errorf("repair filter: %w", err)
		}
		edited := b // a copy leaves behind any channels that the filter chose
		b = pipeline.NewBatch()
		b.Append(edited, 0, edited.Len())
	}
	stays := map[int]bool{}
	for _, failure := range repaired.Failures {
		stays[failure.Index] = true
	}
	var done queue.Set
	for i, n := range numbers {
		if !stays[i] {
			done.Add(queue.Range{From: n, To: n + 1})
		}
	}

	sent, failed := b.Len(), 0
	if sent > 0 {
		var err error
		if failed, err = w.send(ctx, b); err != nil {
			return err
		}
	}
	p.result.Sent, p.result.FailedAgain = p.result.Sent+sent, p.result.FailedAgain+failed
	p.result.Unrepaired, p.result.Dropped = p.result.Unrepaired+len(stays), p.result.Dropped+repaired.Filtered
	return p.dead.Remove(done)
}
