package rolling

import (
	"context"
	"errors"
	"path"
	"time"

	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Due is always true: a commit costs little, since Write has synced, and it is when files are rolled.
func (w *Writer) Due() bool { return true }

// Commit stores the files' lengths, and then finishes the files that are due. At the last checkpoint those are all.
func (w *Writer) Commit(ctx context.Context, checkpoint transaction.Checkpoint) error {
	if err := checkpoint.Store(w.uncommitted...); err != nil {
		return err
	}
	w.uncommitted = nil
	all := checkpoint.Last()
	if err := w.withRescue(ctx, func() error { return w.roll(ctx, all) }); err != nil {
		return w.concealNames(err)
	}
	if len(w.leftovers.files) == 0 || !all && time.Now().Before(w.leftovers.due) {
		return nil
	}
	if err := w.keepRecovering(ctx, func() bool { return all }); err != nil || !all {
		return conceal(err)
	}
	return w.leftovers.fault
}

func (w *Writer) roll(ctx context.Context, all bool) error {
	var due []*file
	now := time.Now()
	for w.active.count() > 0 {
		f, cause := w.nextDue(now, all)
		if f == nil {
			break
		}
		w.seal(f, cause)
		due = append(due, f)
	}
	if err := w.flush(ctx, due); err != nil {
		return err
	}
	// The share of descriptors shrinks when a reload adds components.
	if err := w.makeRoom(ctx, 0); err != nil {
		return err
	}
	w.leaveToRecovery()
	if _, err := w.finishAll(ctx, entries(w.sealed)); err != nil {
		return err
	}
	for _, f := range w.sealed {
		w.log.Debug("rolled a file", "file", f.final, "cause", f.cause, "events", f.count, "bytes", f.length)
	}
	w.sealed = nil
	return w.checkIdleFiles(ctx)
}

// nextDue returns a file that should be finished, or nil.
func (w *Writer) nextDue(now time.Time, all bool) (f *file, cause string) {
	oldest := w.active.oldest()
	idlest := w.active.idlest()
	switch {
	case w.config.RollInterval > 0 && now.Sub(oldest.created) >= w.config.RollInterval:
		return oldest, "roll_interval"
	case w.config.RollIdle > 0 && now.Sub(idlest.written) >= w.config.RollIdle:
		return idlest, "roll_idle"
	case w.active.count() > w.maxFiles:
		return idlest, "max_open_files"
	case all:
		return oldest, "stop"
	}
	return nil, ""
}

// finishAll renames closed files, takes them out of the ledger, and returns them. Those that are done leave it even if
// another fails. A file whose directory refuses the renaming becomes a leftover.
func (w *Writer) finishAll(ctx context.Context, files []entry) (done []entry, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	for i := range files {
		files[i].finishing = true
	}
	// This also makes the last commit durable: a finished file cannot take its events back.
	if err := w.record(files, entry.bookmark); err != nil {
		return nil, err
	}
	finished := make([]bool, len(files))
	faults := make([]error, len(files))
	failure := each(w.parallel(), len(files), func(i int) error {
		err := w.finish(ctx, files[i])
		switch {
		case absent(err):
			w.lose(files[i], fateGone)
		case isDirectoryFault(err):
			faults[i] = err
			return nil
		case err != nil:
			return err
		}
		finished[i] = true
		return nil
	})
	var refused []entry
	for i, e := range files {
		if finished[i] {
			done = append(done, e)
		} else if faults[i] != nil {
			e.finishing = false // so it is missed if it goes
			refused = append(refused, e)
			w.retryLater(e, faults[i])
		}
	}
	return done, errors.Join(failure, w.record(refused, entry.bookmark), w.forget(ctx, done))
}

func (w *Writer) finish(ctx context.Context, e entry) error {
	if e.final != e.inUse {
		final, err := w.freeFinal(ctx, e.final)
		if err != nil {
			return err
		}
		if err := w.fs.Rename(ctx, e.inUse, final); err != nil {
			return err
		}
	}
	w.finishedFiles.Add(1)
	return nil
}

// forget takes files out of the ledger, once their renaming or removal would survive a crash.
func (w *Writer) forget(ctx context.Context, files []entry) error {
	refused, err := w.syncDirs(ctx, files)
	if err != nil {
		return err
	}
	var settled []entry
	for _, e := range files {
		if fault := refused[path.Dir(e.inUse)]; fault != nil && e.finishing {
			w.retryLater(e, fault)
		} else {
			settled = append(settled, e)
		}
	}
	return w.record(settled, entry.deletion)
}
