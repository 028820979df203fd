package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
)

// DeadLetterQuery chooses the dead letters that meet all its conditions. The zero value chooses all.
type DeadLetterQuery struct {
	// Component is the name of the stage or of the source.
	Component string
	// Reason is part of the reason, in any letter case.
	Reason       string
	Since, Until time.Time
	IDs          []pipeline.ID
}

// Matcher returns a function that reports whether the query chooses a letter.
func (q DeadLetterQuery) Matcher() func(deadletter.Letter) bool {
	ids := map[pipeline.ID]bool{}
	for _, id := range q.IDs {
		ids[id] = true
	}
	reason := strings.ToLower(q.Reason)
	return func(l deadletter.Letter) bool {
		_, stage, _ := strings.Cut(l.Stage, " ")
		return (q.Component == "" || q.Component == stage || slices.Contains(SplitNames(l.Source), q.Component)) &&
			(reason == "" || strings.Contains(strings.ToLower(l.Reason), reason)) &&
			!l.Time.Before(q.Since) && (q.Until.IsZero() || l.Time.Before(q.Until)) &&
			(len(ids) == 0 || ids[l.Event.ID()])
	}
}

// SplitNames splits a letter's list of sources or channels.
func SplitNames(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// ChoosesAll reports whether the query has no condition.
func (q DeadLetterQuery) ChoosesAll() bool {
	return q.Component == "" && q.Reason == "" && q.Since.IsZero() && q.Until.IsZero() && len(q.IDs) == 0
}

// purgeBatch is how many letters a purge deletes with one sync.
const purgeBatch = 100_000

// Purge deletes the chosen letters, except those that a replay is sending.
func Purge(ctx context.Context, store *deadletter.Store, which DeadLetterQuery) (purged int, err error) {
	var claimed []deadletter.Ref
	remove := func() error {
		defer func() { claimed = nil }()
		purged += len(claimed)
		return store.Remove(claimed)
	}
	chosen := which.Matcher()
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
