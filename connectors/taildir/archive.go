package taildir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// archive is the saved state of a compressed file. The file's fingerprints and position refer to its decompressed
// bytes.
//
// A compressed file is examined before any of it is sent. If it is a copy of a generation that is already followed,
// reading of that generation continues in the copy (original.go). Otherwise it is a new generation.
type archive struct {
	Compressed bool `json:"compressed"`
	// OnlyAsCopy says that it is to be read only if it turns out to be such a copy.
	OnlyAsCopy bool `json:"only_as_copy,omitempty"`
	// Examined says that the fields below are set. Size and Modified describe the file as it was when it was examined.
	Examined bool  `json:"examined,omitempty"`
	Size     int64 `json:"size,omitempty"`
	Modified int64 `json:"modified,omitempty"`
	// Length is the size of the decompressed content, or 0 if the file was Skipped.
	Length  int64 `json:"length,omitempty"`
	Skipped bool  `json:"skipped,omitempty"`
}

func (a archive) stamp() stamp { return stamp{a.Size, a.Modified} }

func (f *file) compressed() bool { return f.id.Archive.Compressed }

// setArchive makes f a compressed file whose content has these fingerprints.
func (f *file) setArchive(a archive, head, tail fingerprint) {
	f.id.setArchive(a, head, tail)
	f.copyOf = nil
	f.save()
}

func (id *identity) setArchive(a archive, head, tail fingerprint) {
	a.Compressed = true
	id.Version = archiveVersion
	id.Archive = a
	id.Head = head
	id.Tail = tail
	id.Size = 0
}

// accept records the summary of f's content, so that f can be read.
func (f *file) accept(s *summary) {
	f.setArchive(archive{Examined: true, Size: s.size, Modified: s.modified, Length: s.length}, s.head, s.tail)
}

// skip says that the compressed file f is not to be read, unless it changes.
func (f *file) skip(at stamp) {
	a := archive{OnlyAsCopy: f.id.Archive.OnlyAsCopy, Examined: true, Size: at.size, Modified: at.modified, Skipped: true}
	f.setArchive(a, fingerprint{}, fingerprint{})
}

// detectCompression looks at the start of an open file, until that is long enough to tell.
func (f *file) detectCompression() {
	const longestMagic = 10
	if f.plain || f.compressed() {
		return
	}
	f.plain = f.status.size >= longestMagic
	if !f.started() {
		if inputfile.IsCompressed(f.location(), f.handle) {
			f.setArchive(archive{}, fingerprint{}, fingerprint{})
		}
		return
	}
	// The file already has a position in its raw bytes. Either start_at skipped it, or an earlier run read it as text,
	// so it is not read again.
	if matches, _ := f.id.matches(f.handle); matches && inputfile.IsCompressed("", f.handle) {
		f.setArchive(archive{OnlyAsCopy: true}, fingerprint{}, fingerprint{})
	}
}

// readArchive takes one turn at a compressed file. It reads to the end, because stopping early would mean decompressing
// the file from its start again.
func (t *tailer) readArchive(ctx context.Context, out *output) (more bool, err error) {
	f := out.f
	at := out.f.status.stamp
	examined := func() bool { return f.id.Archive.Examined && f.id.Archive.stamp() == at }
	if !examined() {
		err = t.examine(ctx, f)
	}
	if err == nil && !f.retired && examined() && f.splitter.Offset() < f.length() {
		err = t.unpack(ctx, out)
	}
	if err != nil || out.err != nil {
		return false, err
	}
	f.caughtUp = at
	return f.retired, nil
}

// examine decides what a compressed file is, unless it must wait for the file's writer or for its original.
func (t *tailer) examine(ctx context.Context, f *file) error {
	writer := inputfile.WriterOf(f.handle)
	changed := f.summary != nil && f.summary.stamp != f.status.stamp
	growing := writer == inputfile.WriterUnknown && changed && !f.quietFor(t.RotateWait)
	if writer == inputfile.WriterOpen || growing {
		t.awaitWriter(f, t.RotateWait)
		return nil
	}
	if f.id.Archive.Examined {
		return t.examineAgain(ctx, f)
	}
	originals, err := t.possibleOriginals(ctx, f)
	if err == nil && len(originals) == 0 && f.id.Archive.OnlyAsCopy {
		f.skip(f.status.stamp)
		return nil
	}
	var tails []fingerprint
	for _, original := range originals {
		tails = append(tails, original.id.Tail)
	}
	s, err := t.summarize(ctx, f, tails)
	if s == nil {
		return err
	}
	if s.err != nil {
		t.reportUnreadable(f, s)
		return nil
	}
	original := t.chooseOriginal(f, s, originals)
	f.copyOf = original
	switch {
	case original != nil && original.reachable(): // it is read from there for as long as it can be
	case original != nil:
		t.moveInto(original, f)
	case f.id.Archive.OnlyAsCopy:
		f.skip(s.stamp)
	default:
		f.accept(s)
	}
	return nil
}

// examineAgain deals with a compressed file that has changed: more was appended, or it is a new generation.
func (t *tailer) examineAgain(ctx context.Context, f *file) error {
	if !f.id.Archive.Skipped {
		s, err := t.summarize(ctx, f, []fingerprint{f.id.Head, f.id.Tail})
		if s == nil {
			return err
		}
		if s.err != nil && t.mayBeIncomplete(f, s) {
			return nil
		}
		if s.err == nil && s.contains[f.id.Head] && s.contains[f.id.Tail] {
			f.accept(s)
			return nil
		}
	}
	next := t.startSuccessor(f, f.status)
	if f.id.Archive.OnlyAsCopy && f.id.Matched == 0 {
		next.setArchive(archive{OnlyAsCopy: true}, fingerprint{}, fingerprint{})
	}
	t.abandon(f, "was overwritten")
	return nil
}

// mayBeIncomplete reports whether a compressed file that ends too soon may still be being written. If so, it schedules
// another turn.
func (t *tailer) mayBeIncomplete(f *file, s *summary) bool {
	if !errors.Is(s.err, io.ErrUnexpectedEOF) || f.status.deleted {
		return false
	}
	wait := t.quietNeeded(f) - f.age()
	if wait > 0 {
		t.awaitWriter(f, min(wait, t.IdleTimeout))
	}
	return wait > 0
}

// awaitWriter gives a compressed file another turn after a while. A drain waits only for a writer that seems done.
func (t *tailer) awaitWriter(f *file, wait time.Duration) {
	if t.env.Drain && (f.status.size > f.drainTo || t.quietNeeded(f) > t.RotateWait) {
		t.env.Log.Warn("a compressed file may still be being written, so it waits for the next run", "path", f.location())
		return
	}
	f.nextTurn = time.Now().Add(wait)
}

// reportUnreadable reports a compressed file that is damaged, or has a format that cannot be read.
func (t *tailer) reportUnreadable(f *file, s *summary) {
	if t.mayBeIncomplete(f, s) {
		return
	}
	t.env.Metrics.Counter("bad_files").Add(1)
	if f.id.Archive.OnlyAsCopy || t.seemsRedundant(f) {
		t.env.Log.Warn("a compressed file is skipped; it seems to hold nothing new", "path", f.location(), "why", s.err)
	} else {
		t.in.Lose(1, fmt.Sprintf("%q is skipped, which counts as one event: %v", f.location(), s.err))
	}
	f.skip(s.stamp)
}

// unpack sends the content of a compressed file from its position on.
func (t *tailer) unpack(ctx context.Context, out *output) error {
	f := out.f
	decompress := func() io.Reader { return inputfile.Decompress(ctx, f.location(), f.handle, f.id.Archive.Size) }
	f.splitter.Reset(f.splitter.Offset())
	t.inheritColumns(f)
	if err := f.splitter.ReadLayout(decompress); err != nil {
		return err
	}
	content := decompress()
	position := f.splitter.Offset()
	var err error
	t.unlocked(func() { _, err = io.CopyN(io.Discard, content, position) })
	for err == nil && out.err == nil && !f.retired {
		var n int
		t.unlocked(func() { n, err = content.Read(t.buffer) })
		out.split(ctx, t.skipHole(f, t.buffer[:n]))
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if out.err == nil && !f.retired && !t.carryOver(ctx, out) {
		f.splitter.Finish(out.batch())
	}
	return nil
}

// isTransient reports whether an error during decompression came from the system or from ctx, and not from the file's
// content.
func isTransient(ctx context.Context, err error) bool {
	var system *fs.PathError
	return err != nil && (ctx.Err() != nil || errors.As(err, &system))
}
