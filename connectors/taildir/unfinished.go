package taildir

import (
	"context"
	"math"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

const (
	// maxHeld is the most memory that a source keeps between turns for the unfinished lines and events of all files.
	maxHeld = 16 << 20
	never   = time.Duration(math.MaxInt64)
)

// endText deals with what is unfinished at the end of a file that has been read to there.
func (t *tailer) endText(ctx context.Context, out *output) {
	f := out.f
	switch {
	case f.behind(), t.carryOver(ctx, out):
	case t.env.Drain:
		t.endDrain(out)
	case t.finished(f) && !t.keptOpen(f):
		f.splitter.Finish(out.batch())
	case f.splitter.Timeout() > 0:
		f.splitter.Expire(out.batch(), time.Now(), time.Since(f.changed))
	}
	f.timeout = f.splitter.Timeout()
	f.inSplitLine = f.splitter.InSplitLine()
}

// keptOpen reports whether a program still has f open for writing, or has just written to it. If so, f does not count as
// finished for another rotate_wait.
func (t *tailer) keptOpen(f *file) bool {
	if f.status.deleted && f.age() >= forgetAfter { // a leak in that program must not use up our descriptors
		return false
	}
	open := inputfile.WriterOf(f.handle) == inputfile.WriterOpen
	if open {
		f.keptOpen = time.Now()
		return true
	}
	f.refresh() // a writer may have written and closed it since it was read
	return f.behind()
}

// endDrain sends the last line of a finished file. A line that is still being written waits for the next run.
func (t *tailer) endDrain(out *output) {
	f := out.f
	if f.splitter.Offset() == f.splitter.Consumed() || f.status.size > f.drainTo {
		return
	}
	needed := t.quietNeeded(f)
	if !f.splitter.Incomplete() {
		needed = min(needed, f.splitter.Timeout())
	}
	switch wait := needed - f.age(); {
	case wait <= 0:
		f.splitter.Finish(out.batch())
	case needed <= t.RotateWait:
		f.nextTurn = time.Now().Add(wait)
	default:
		t.env.Log.Warn("the end of a file may still be being written, so it waits for the next run", "path", f.location(),
			"offset", f.splitter.Offset())
	}
}

// quietNeeded returns how long the open file f must be unchanged to count as finished.
func (t *tailer) quietNeeded(f *file) time.Duration {
	switch writer := inputfile.WriterOf(f.handle); {
	case writer == inputfile.WriterOpen:
		return never
	case writer == inputfile.WriterClosed, f.id.Matched == 0 && !f.compressed():
		return t.RotateWait
	}
	return t.IdleTimeout
}

// age returns how long f has been unchanged. Its modification time may come from a clock that is ahead.
func (f *file) age() time.Duration {
	return max(time.Since(time.Unix(0, f.status.modified)), time.Since(f.changed))
}

// limitMemory keeps what is unfinished in f only if the source has room for it.
func (t *tailer) limitMemory(f *file) {
	t.held += f.splitter.Held() - f.held
	f.held = f.splitter.Held()
	if t.held > maxHeld {
		t.dropUnfinished(f)
	}
}

// dropUnfinished discards an unfinished line or event, which will be read again.
func (t *tailer) dropUnfinished(f *file) {
	f.searched = max(f.searched, f.splitter.Consumed())
	f.splitter.Reset(f.splitter.Offset())
	t.held -= f.held
	f.held = 0
}

// stillUnfinished reports whether a discarded unfinished line still has no line end before the offset end. If so, it
// need not be read again yet.
func (t *tailer) stillUnfinished(f *file, end int64) bool {
	if f.searched <= f.splitter.Consumed() || f.searched > end {
		return false
	}
	if t.env.Drain || t.finished(f) || f.timedOut() || t.mayCarryOver(f) { // it is due to be sent as it is
		return false
	}
	for from := t.Encoding.Align(f.searched); from < end; from += blockSize {
		data, err := readAt(f.handle, t.buffer[:min(end-from, blockSize)], from)
		if err != nil || t.Encoding.MayEndLine(data) {
			return false
		}
	}
	if matches, _ := f.id.matches(f.handle); !matches {
		return false
	}
	f.searched = end
	return true
}
