package rolling

import (
	"context"
	"time"
)

// Roll finishes the files that are due, or all of them. Every Write before it must have been committed.
func (w *Writer) Roll(ctx context.Context, all bool) error {
	now := time.Now()
	var due []*file
	for _, f := range w.open {
		if cause := w.due(f, now, all); cause != "" {
			w.seal(f, cause)
			due = append(due, f)
		}
	}
	if err := w.close(ctx, due); err != nil {
		return err
	}
	if err := w.finishClosed(ctx); err != nil {
		return err
	}
	if len(w.leftovers.files) == 0 || !all && now.Before(w.leftovers.due) {
		return nil
	}
	return w.sweepWhile(ctx, func() bool { return all })
}

func (w *Writer) finishClosed(ctx context.Context) error {
	if len(w.closed) == 0 {
		return nil
	}
	// A commit may not be durable yet, and a finished file cannot take its events back.
	files := entries(w.closed)
	if err := w.record(files, entry.bookmark); err != nil {
		return err
	}
	for _, f := range w.closed {
		if err := w.finish(ctx, f.entry); err != nil {
			return err
		}
		w.log.Debug("rolled a file", "file", f.final, "cause", f.cause, "events", f.count, "bytes", f.length)
	}
	if err := w.syncDirs(ctx, files); err != nil {
		return err
	}
	w.closed = nil
	return w.record(files, entry.deletion)
}

func (w *Writer) due(f *file, now time.Time, all bool) (cause string) {
	switch interval, idle := w.config.RollInterval, w.config.RollIdle; {
	case interval > 0 && now.Sub(f.created) >= interval:
		return "roll_interval"
	case idle > 0 && now.Sub(f.written) >= idle:
		return "roll_idle"
	case all:
		return "stop"
	}
	return ""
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
