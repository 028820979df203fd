package statelog_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/statelog"
	"github.com/sluice-stream/sluice/pipeline/state"
)

func change(number, oldest uint64, data string) state.Change {
	return state.Change{Number: number, Oldest: oldest, Data: []byte(data)}
}

// reopen opens a log, checks what it restores, lets use have it, and closes it.
func reopen(t *testing.T, dir string, committed statelog.Commit, wantErr error, want []string, use func(*statelog.Log) error) {
	t.Helper()
	var got []string
	log, err := statelog.Open(dir, committed, slog.New(slog.DiscardHandler), func(c state.Change) error {
		got = append(got, fmt.Sprintf("%d:%s", c.Number, c.Data))
		return nil
	})
	if !errors.Is(err, wantErr) || err == nil && !slices.Equal(got, want) {
		t.Fatalf("at %+v the log restores %q with error %v, want %q with %v", committed, got, err, want, wantErr)
	}
	if err := errors.Join(use(log), log.Close()); err != nil {
		t.Fatal(err)
	}
}

func appending(changes ...state.Change) func(*statelog.Log) error {
	return func(log *statelog.Log) error { return log.Append(changes) }
}

func nothing(*statelog.Log) error { return nil }

func TestChangesAfterTheCheckpointAreGoneForGood(t *testing.T) {
	dir := t.TempDir()
	reopen(t, dir, statelog.Commit{Missing: true}, nil, nil, appending(change(1, 1, "a"), change(2, 1, "b"), change(3, 1, "c")))
	reopen(t, dir, statelog.Commit{Number: 1}, nil, []string{"1:a"}, appending(change(2, 1, "other")))
	reopen(t, dir, statelog.Commit{Number: 2}, nil, []string{"1:a", "2:other"}, nothing)
	reopen(t, dir, statelog.Commit{Number: 3}, statelog.ErrIncomplete, nil, nothing)
}

func TestTrimKeepsWhatTheCheckpointNeeds(t *testing.T) {
	dir := t.TempDir()
	reopen(t, dir, statelog.Commit{}, nil, nil, func(log *statelog.Log) error {
		err := log.Append([]state.Change{change(1, 1, "a"), change(2, 1, "b"), change(3, 2, "c"), change(4, 4, "d")})
		return errors.Join(err, log.Trim(3))
	})
	reopen(t, dir, statelog.Commit{Number: 2}, statelog.ErrIncomplete, nil, nothing)
	reopen(t, dir, statelog.Commit{Number: 3}, nil, []string{"2:b", "3:c"}, nothing)
}

func TestALogThatNoCheckpointNamesStaysUntilTheStateStartsAfresh(t *testing.T) {
	dir := t.TempDir()
	reopen(t, dir, statelog.Commit{}, nil, nil, appending(change(1, 1, "a"), change(2, 1, "b")))
	reopen(t, dir, statelog.Commit{Missing: true}, statelog.ErrIncomplete, nil, nothing)
	reopen(t, dir, statelog.Commit{Number: 2}, nil, []string{"1:a", "2:b"}, nothing)
	reopen(t, dir, statelog.Commit{Missing: true}, statelog.ErrIncomplete, nil, appending(change(1, 1, "new")))
	reopen(t, dir, statelog.Commit{Number: 1}, nil, []string{"1:new"}, nothing)
}
