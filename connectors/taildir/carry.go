package taildir

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// A container's log can be rotated between two pieces of a line. The first pieces then move into the saved state of
// the next generation, in two steps: that state is saved, and then the position of the rotated file moves past them.
// After a kill between the two, the rotated file finds that its pieces were taken over, and takes the second step.

// carryOver passes the split lines at the end of a rotated file on to the next generation, and reports whether it has
// thereby finished the file. If it has not, the pieces are sent as they are in time.
func (t *tailer) carryOver(ctx context.Context, out *output) bool {
	f := out.f
	if !f.splitter.InSplitLine() {
		return false
	}
	carry, ok := f.splitter.Unfinished(f.origin.Key())
	if !ok {
		return false
	}
	takenOver := slices.ContainsFunc(t.files, func(other *file) bool {
		return other.id.Text.Carry.From == carry.From && other.id.Text.Carry.End == carry.End
	})
	if !takenOver {
		next := t.unreadSuccessor(f)
		if next == nil {
			return false
		}
		next.splitter.TakeOver(carry)
		next.id.Text = next.splitter.State()
		next.save()
		t.unsaved = true
	}
	out.err = t.saveChanges(ctx)
	if out.err == nil {
		f.splitter.FinishCarried(out.batch())
	}
	return true
}

// unreadSuccessor returns the generation that has taken the name of the rotated file f, if nothing of it has been read.
// It must have some content: until then, the runtime may still write to f.
func (t *tailer) unreadSuccessor(f *file) *file {
	if f.id.Matched != 0 || inputfile.HasCompressedName(f.path()) {
		return nil
	}
	later := t.files[slices.Index(t.files, f)+1:]
	i := slices.IndexFunc(later, func(other *file) bool { return other.id.Path == f.id.Path && !other.retired })
	if i < 0 {
		return nil
	}
	next := later[i]
	fresh := !next.started() && !next.moving && next.id.Predecessor == "" && next.id.Text.Carry.From == ""
	if !fresh || next.scan != t.scans || next.compressed() || next.status.size == 0 {
		return nil
	}
	return next
}

// mayCarryOver reports whether f is due for a turn, before the next generation is read.
func (t *tailer) mayCarryOver(f *file) bool { return f.inSplitLine && t.unreadSuccessor(f) != nil }

// yieldsToPredecessor reports, once, that f got its first content after the turn of a generation that has pieces for it.
func (t *tailer) yieldsToPredecessor(f *file) bool {
	if f.started() || f.yielded {
		return false
	}
	f.yielded = slices.ContainsFunc(t.files, func(other *file) bool { return other.inSplitLine && t.unreadSuccessor(other) == f })
	return f.yielded
}
