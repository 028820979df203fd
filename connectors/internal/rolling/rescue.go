package rolling

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// Open files that get no events are checked each checkEvery, or more rarely if that leaves each under checkSpacing.
	checkEvery   = time.Second
	checkSpacing = 20 * time.Millisecond
	// checkTimeout keeps a filesystem that hangs from delaying the report of an error.
	checkTimeout = 5 * time.Second

	copyChunk = 4 << 20
	rescuing  = "rescuing a file"
)

// checkIdleFiles notices a disturbed file even while it gets no events, so that it is rescued before a crash can
// close its handle.
func (w *Writer) checkIdleFiles(ctx context.Context) error {
	if time.Since(w.lastCheck) < max(checkEvery, time.Duration(len(w.open))*checkSpacing) {
		return nil
	}
	w.lastCheck = time.Now()
	if err := w.eachFile(ctx, w.open, func(i int) error { return w.open[i].handle.Check(ctx) }); err != nil {
		return err
	}
	w.leaveToRecovery()
	return nil
}

// withRescue runs work, which adds nothing to the next commit if it fails. If it fails and files have been disturbed, the writer
// rescues what it can, recovers as after a crash, and runs work once more.
func (w *Writer) withRescue(ctx context.Context, work func() error) error {
	err := work()
	if err == nil {
		return nil
	}
	// Whatever the error, the handles are about to be closed.
	disturbed := w.findChangedOutside(ctx)
	if len(disturbed) == 0 && !errors.Is(err, ErrChangedOutside) {
		return err
	}
	for _, f := range disturbed {
		if err := w.keepRescuing(ctx, f); err != nil {
			return err
		}
	}
	_ = w.closeAll(ctx) // recovery reclaims a file that did not close
	w.active = newActiveFiles()
	w.sealed = nil
	w.failed = nil
	if err := w.Recover(ctx, w.ledger); err != nil {
		return err
	}
	return work()
}

// findChangedOutside returns the open files that are not as the writer left them, as far as it can tell.
func (w *Writer) findChangedOutside(ctx context.Context) (disturbed []*file) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	for _, f := range w.open {
		if errors.Is(f.handle.Check(ctx), ErrChangedOutside) {
			disturbed = append(disturbed, f)
		}
	}
	return disturbed
}

// keepRescuing tries until ctx ends, since the handle may be all that is left of the events. Their directory may be
// in the middle of being removed, or not yet be writable again.
func (w *Writer) keepRescuing(ctx context.Context, f *file) error {
	defer w.health.Report(rescuing, nil)
	backoff := pipeline.Backoff{Max: 2 * time.Second}
	for {
		err := w.rescue(ctx, f)
		if err == nil {
			return nil
		}
		err = w.concealNames(fmt.Errorf("copy the events of %s, which another program took away: %w", f.inUse, err))
		w.health.Report(rescuing, err)
		if backoff.Wait(ctx) != nil {
			return err
		}
	}
}

// rescue copies f's committed events to a new file, which takes its place in the ledger. It leaves f to recovery if
// they can still be read under its name, or cannot be read at all.
func (w *Writer) rescue(ctx context.Context, f *file) error {
	if f.length == 0 {
		return nil
	}
	if inPlace, _ := f.foundBy(w.reader(ctx, f.inUse)); inPlace { // a name that cannot be read is of no use either
		return nil
	}
	readable, err := f.foundBy(f.reader(ctx))
	if err != nil || !readable {
		return err
	}

	dir, prefix := path.Split(f.bucket)
	if err := w.makeDir(ctx, dir); err != nil {
		return err
	}
	spare := new(file)
	if spare.entry, err = w.freeEntry(ctx, dir, prefix); err != nil {
		return err
	}
	if err := w.record([]entry{spare.entry}, entry.bookmark); err != nil {
		return err
	}
	if err := w.copyFile(ctx, spare, f); err != nil {
		return errors.Join(err, w.forgetUncreated([]*file{spare}))
	}
	spare.content = f.content
	if err := w.ledger.Record(spare.bookmark(), f.deletion()); err != nil {
		return err
	}
	w.rescuedFiles.Add(1)
	w.log.Warn("another program removed, moved or replaced an unfinished file; its events were copied to a new one",
		"file", f.inUse, "copy", spare.final, "events", f.events)
	return nil
}

// copyFile makes a new file with the committed bytes of an open one.
func (w *Writer) copyFile(ctx context.Context, to, from *file) (err error) {
	if err := w.create(ctx, to, nil); err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, to.close(ctx))
		if err != nil {
			_ = w.fs.Remove(ctx, to.inUse) // frees its space for the next try; recovery removes it otherwise
		}
	}()
	buffer := make([]byte, min(from.length, copyChunk))
	for to.synced.length < from.length {
		chunk := buffer[:min(from.length-to.synced.length, copyChunk)]
		if err := from.handle.ReadAt(ctx, chunk, to.synced.length); err != nil {
			return err
		}
		if err := w.append(ctx, to, chunk, 0); err != nil {
			return err
		}
	}
	if err := to.handle.Sync(ctx); err != nil {
		return err
	}
	refused, err := w.syncDirs(ctx, []entry{to.entry})
	if err := errors.Join(err, refused[path.Dir(to.inUse)]); err != nil {
		return err
	}
	return to.handle.Check(ctx)
}

func (w *Writer) reader(ctx context.Context, name string) reader {
	return func(data []byte, offset int64) error { return w.fs.ReadAt(ctx, name, data, offset) }
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrBadName) || errors.Is(err, ErrNotDirectory)
}
