package agent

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
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// DeadLetter is an event that could not pass a stage.
type DeadLetter struct {
	// Source is where it came from. After a channel that several sources fill, it lists them all.
	Source string
	// Stage is a kind and a name, such as "interceptor parse".
	Stage  string
	Reason string
	Time   time.Time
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

func (q DeadLetterQuery) matches(l deadletter.Letter) bool {
	_, stage, _ := strings.Cut(l.Stage, " ")
	return (q.Component == "" || q.Component == stage || slices.Contains(strings.Split(l.Source, ","), q.Component)) &&
		(q.Reason == "" || strings.Contains(strings.ToLower(l.Reason), strings.ToLower(q.Reason))) &&
		!l.Time.Before(q.Since) && (q.Until.IsZero() || l.Time.Before(q.Until)) &&
		(len(q.IDs) == 0 || slices.Contains(q.IDs, l.Event.ID()))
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
	unreadable, err := store.Scan(func(l deadletter.Letter) error {
		if !which.matches(l) {
			return nil
		}
		return visit(DeadLetter{l.Source, l.Stage, l.Reason, l.Time, l.Event})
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
	unlock, err := disk.Lock(a.DataDir(), "a purge of dead letters")
	if err != nil {
		return 0, fmt.Errorf("data_dir %w", err)
	}
	store, _, err := a.openDeadLetters(false)
	if err == nil {
		n, err = purge(store, which)
		err = errors.Join(err, store.Close())
	}
	return n, errors.Join(err, unlock())
}

func purge(store *deadletter.Store, which DeadLetterQuery) (int, error) {
	var chosen queue.Set
	unreadable, err := store.Scan(func(l deadletter.Letter) error {
		if which.matches(l) {
			chosen.Add(queue.Range{From: l.Number, To: l.Number + 1})
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if which.ChoosesAll() {
		for _, r := range unreadable {
			chosen.Add(r)
		}
	}
	return int(chosen.Len()), store.Remove(chosen)
}
