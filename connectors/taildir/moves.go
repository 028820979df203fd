package taildir

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// A generation moves when it goes on in a copy of its file. That changes several origins: the copy's own is
// forgotten, and a truncated file and its later copies get new ones. A kill can come between any two changes, and a
// channel may have stored the moved generation's state without the others. So a move is saved in two steps: first
// the other origins, then the generation. After a kill between the two, the next run makes the move again.

// checkpointKey names an origin with no file and no state, which lasts for one send.
const checkpointKey = "checkpoint"

// beginMove keeps the saved identity of f as it is until saveChanges, which must come before f or its successor
// is read.
func (t *tailer) beginMove(f *file) {
	f.moving = true
	t.unsaved = true
	t.moves = append(t.moves, f)
}

// saveChanges makes the moves and the new generations outlast a kill. Even an empty file must, or what is rotated out
// of it before the next run would count as older than the source. The watcher may run meanwhile.
func (t *tailer) saveChanges(ctx context.Context) error {
	for t.unsaved { // the watcher may change more
		t.unsaved = false
		if err := t.checkpoint(ctx); err != nil {
			return err
		}
	}
	if len(t.moves) == 0 {
		return nil
	}
	t.endMoves()
	return t.checkpoint(ctx)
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

// checkpoint saves all origins, as the first send of a new one does.
func (t *tailer) checkpoint(ctx context.Context) (err error) {
	origin := t.in.Origin(checkpointKey)
	defer origin.Forget()
	t.unlocked(func() { err = origin.Send(ctx, pipeline.NewBatch(), 0) })
	return err
}

// undoMoves forgets each recalled successor whose predecessor is still saved as being in the same file.
func (t *tailer) undoMoves() {
	for _, f := range t.files {
		isPredecessor := func(other *file) bool { return other.origin.Key() == f.id.Predecessor }
		if !f.started() && slices.ContainsFunc(t.unplaced[f.status.node], isPredecessor) {
			t.retire(f)
		}
	}
	t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.retired })
}
