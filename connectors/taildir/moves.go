package taildir

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// A generation moves when reading of it continues in a copy of its file. That changes several origins: the copy's
// origin is forgotten, and the truncated file and its later copies get new ones. A kill can come between any two of
// these changes, and a channel may have stored the moved generation's state without the others. So a move is saved in
// two steps: first the other origins, then the generation. After a kill between the two, the next run repeats the move.

// checkpointKey names an origin with no file and no state, which lasts for one send.
const checkpointKey = "checkpoint"

// beginMove keeps the saved identity of f as it is until saveChanges, which must come before f or its successor
// is read.
func (t *tailer) beginMove(f *file) {
	f.moving = true
	t.unsaved = true
	t.moves = append(t.moves, f)
}

// saveChanges saves the moves and the new generations. Even an empty file must be saved. Otherwise the next run would
// take whatever is rotated out of that file meanwhile for data from before the source's first start. The watcher may
// run during the call.
func (t *tailer) saveChanges(ctx context.Context) error {
	for t.unsaved { // the watcher may change more
		t.unsaved = false
		if err := t.saveOrigins(ctx); err != nil {
			return err
		}
	}
	if len(t.moves) == 0 {
		return nil
	}
	t.endMoves()
	return t.saveOrigins(ctx)
}

func (t *tailer) endMoves() {
	for _, f := range t.moves {
		f.moving = false
		if !f.retired {
			f.save()
		}
	}
	t.moves = nil
}

// saveOrigins saves all origins. It sends an empty batch from a new origin, because the first send of a new origin
// saves them all.
func (t *tailer) saveOrigins(ctx context.Context) (err error) {
	origin := t.in.Origin(checkpointKey)
	defer origin.Forget()
	t.unlocked(func() { err = origin.Send(ctx, pipeline.NewBatch(), 0) })
	return err
}

// undoMoves rolls back the moves that a kill interrupted. It forgets each restored successor whose predecessor is still
// saved as being in the same file.
func (t *tailer) undoMoves() {
	for _, f := range t.files {
		isPredecessor := func(other *file) bool { return other.origin.Key() == f.id.Predecessor }
		if !f.started() && slices.ContainsFunc(t.unbound[f.status.fileID], isPredecessor) {
			t.retire(f)
		}
	}
	t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.retired })
}
