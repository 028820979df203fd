package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// DeadLetter is an event that could not pass a stage.
type DeadLetter struct {
	// Source is where it came from. After a channel that several sources fill, it lists them all.
	Source string
	// Stage is a kind and a name, such as "interceptor parse".
	Stage  string
	Reason string
	Time   time.Time
	// Routes and OptionalRoutes are the channels that earlier stages chose.
	Routes, OptionalRoutes []string
	// Cut says that the letter holds only a part of its event.
	Cut bool
	// Event is as it entered the stage. It is valid until the function that was given it returns.
	Event pipeline.Event
}

// DeadLetterQuery chooses the dead letters that meet all its conditions. The zero value chooses all.
type DeadLetterQuery = engine.DeadLetterQuery

// DeadLetters shows visit the chosen dead letters, oldest first, until it returns an error. It changes nothing,
// and works while the agent runs.
func (a *Agent) DeadLetters(which DeadLetterQuery, visit func(DeadLetter) error) error {
	store, _, err := a.engine.OpenDeadLetters(true)
	if err != nil {
		return err
	}
	chosen := which.Matcher()
	unreadable, err := store.Scan(func(l deadletter.Letter) error {
		if !chosen(l) {
			return nil
		}
		return visit(DeadLetter{
			Source: l.Source, Stage: l.Stage, Reason: l.Reason, Time: l.Time,
			Routes: engine.SplitNames(l.Routes), OptionalRoutes: engine.SplitNames(l.OptionalRoutes), Cut: l.Cut, Event: l.Event,
		})
	})
	if n := unreadable.Len(); n > 0 {
		a.options.Log.Error("some dead letters cannot be read; `sluice dlq purge --all` removes them with the rest", "letters", n)
	}
	return errors.Join(err, store.Close())
}

// Purge deletes the chosen dead letters, and returns how many there were.
func (a *Agent) Purge(ctx context.Context, which DeadLetterQuery) (int, error) {
	n, err := control.Call[int](ctx, a.DataDir(), control.CallPurge, which)
	if !errors.Is(err, control.ErrNotRunning) {
		return n, err
	}
	lock, err := disk.LockDir(a.DataDir(), "a purge of dead letters")
	if err != nil {
		return 0, fmt.Errorf("data_dir %w", err)
	}
	store, _, err := a.engine.OpenDeadLetters(false)
	if err == nil {
		n, err = engine.Purge(ctx, store, which)
		err = errors.Join(err, store.Close())
	}
	return n, errors.Join(err, lock.Unlock())
}
