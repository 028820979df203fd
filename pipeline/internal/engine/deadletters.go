package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/control"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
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
type DeadLetterQuery struct {
	// Component is the name of the stage or of the source.
	Component string
	// Reason is part of the reason, in any letter case.
	Reason       string
	Since, Until time.Time
	IDs          []pipeline.ID
}

// matcher returns the test of a letter.
func (q DeadLetterQuery) matcher() func(deadletter.Letter) bool {
	ids := map[pipeline.ID]bool{}
	for _, id := range q.IDs {
		ids[id] = true
	}
	reason := strings.ToLower(q.Reason)
	return func(l deadletter.Letter) bool {
		_, stage, _ := strings.Cut(l.Stage, " ")
		return (q.Component == "" || q.Component == stage || slices.Contains(names(l.Source), q.Component)) &&
			(reason == "" || strings.Contains(strings.ToLower(l.Reason), reason)) &&
			!l.Time.Before(q.Since) && (q.Until.IsZero() || l.Time.Before(q.Until)) &&
			(len(ids) == 0 || ids[l.Event.ID()])
	}
}

// names splits a letter's list of sources or channels.
func names(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// ChoosesAll reports whether the query has no condition.
func (q DeadLetterQuery) ChoosesAll() bool {
	return q.Component == "" && q.Reason == "" && q.Since.IsZero() && q.Until.IsZero() && len(q.IDs) == 0
}

// DeadLetters shows visit the chosen dead letters, oldest first, until it returns an error. It changes nothing,
// and works while the agent runs.
func (a *Agent) DeadLetters(which DeadLetterQuery, visit func(DeadLetter) error) error {
	store, _, err := a.openDeadLetters(true)
	if err != nil {
		return err
	}
	chosen := which.matcher()
	unreadable, err := store.Scan(func(l deadletter.Letter) error {
		if !chosen(l) {
			return nil
		}
		return visit(DeadLetter{
			Source: l.Source, Stage: l.Stage, Reason: l.Reason, Time: l.Time,
			Routes: names(l.Routes), OptionalRoutes: names(l.OptionalRoutes), Cut: l.Cut, Event: l.Event,
		})
	})
	if n := unreadable.Len(); n > 0 {
		a.options.Log.Error("some dead letters cannot be read; `sluice dlq purge --all` removes them with the rest", "letters", n)
	}
	return errors.Join(err, store.Close())
}

// Purge deletes the chosen dead letters, and returns how many there were. The agent may be running, in any process.
func (a *Agent) Purge(ctx context.Context, which DeadLetterQuery) (int, error) {
	n, err := control.Call[int](ctx, a.DataDir(), "purge", which)
	if !errors.Is(err, control.ErrNotRunning) {
		return n, err
	}
	lock, err := disk.LockDir(a.DataDir(), "a purge of dead letters")
	if err != nil {
		return 0, fmt.Errorf("data_dir %w", err)
	}
	store, _, err := a.openDeadLetters(false)
	if err == nil {
		n, err = purge(ctx, store, which)
		err = errors.Join(err, store.Close())
	}
	return n, errors.Join(err, lock.Unlock())
}

// purgeBatch is how many letters a purge deletes with one sync.
const purgeBatch = 100_000

// purge leaves the letters that a replay has in hand.
func purge(ctx context.Context, store *deadletter.Store, which DeadLetterQuery) (purged int, err error) {
	var claimed []deadletter.Ref
	remove := func() error {
		defer func() { claimed = nil }()
		purged += len(claimed)
		return store.Remove(claimed)
	}
	chosen := which.matcher()
	unreadable, err := store.Scan(func(l deadletter.Letter) error {
		if !chosen(l) {
			return ctx.Err()
		}
		if ours, _ := store.Claim(l.Ref); ours {
			claimed = append(claimed, l.Ref)
		}
		if len(claimed) == purgeBatch {
			return remove()
		}
		return ctx.Err()
	})
	if err = errors.Join(err, remove()); err != nil || !which.ChoosesAll() {
		return purged, err
	}
	return purged + int(unreadable.Len()), store.RemoveUnreadable(unreadable)
}
