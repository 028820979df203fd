package rolling

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// patience is how long new events wait for the recovery of old files.
const patience = 15 * time.Second

// leftovers are the files of an earlier writer that are still to be recovered.
type leftovers struct {
	files   []entry
	backoff pipeline.Backoff
	due     time.Time // of the next sweep
}

// Recover finishes the files in the ledger, less what was never committed. It touches no others. Unless the agent is
// draining, it leaves those that take long to Roll.
func (w *Writer) Recover(ctx context.Context, ledger pipeline.Ledger) error {
	w.ledger = ledger
	var files []entry
	for _, bookmark := range ledger.Bookmarks() {
		e, err := parseEntry(bookmark)
		if err != nil {
			return conceal(err)
		}
		files = append(files, e)
	}
	// After an error rather than a crash, the last commit may not be durable yet.
	if err := w.record(files, entry.bookmark); err != nil {
		return err
	}
	// Hadoop 2 starts a recovery over at each request, so they must end up more than a heartbeat apart.
	w.leftovers = leftovers{files: files, backoff: pipeline.Backoff{Min: 500 * time.Millisecond, Max: 6 * time.Second}}
	start := time.Now()
	// An earlier config may have made these names from headers.
	return conceal(w.sweepWhile(ctx, func() bool { return w.draining || time.Since(start) < patience }))
}

// sweepWhile sweeps, with pauses, until there are no leftovers or it may wait no longer.
func (w *Writer) sweepWhile(ctx context.Context, mayWait func() bool) error {
	for {
		if err := w.sweep(ctx); err != nil || len(w.leftovers.files) == 0 || !mayWait() {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d files are still being recovered, such as %s: %w",
				len(w.leftovers.files), w.leftovers.files[0].inUse, ctx.Err())
		case <-time.After(time.Until(w.leftovers.due)):
		}
	}
}

// sweep tries each leftover once. Those that are done leave the ledger even if another fails.
func (w *Writer) sweep(ctx context.Context) error {
	files := w.leftovers.files
	restored := make([]bool, len(files))
	kept := make([]bool, len(files))
	failure := each(w.parallel(), len(files), func(i int) (err error) {
		kept[i], err = w.restore(ctx, files[i])
		restored[i] = err == nil
		if err == nil || errors.Is(err, ErrBusy) {
			return nil
		}
		return fmt.Errorf("recover %s: %w", files[i].inUse, err)
	})
	var toFinish, toForget, left []entry
	for i, e := range files {
		switch {
		case !restored[i]:
			left = append(left, e)
		case kept[i]:
			toFinish = append(toFinish, e)
		default:
			toForget = append(toForget, e)
		}
	}
	w.leftovers.files = left
	w.leftovers.due = time.Now().Add(w.leftovers.backoff.Next())
	defer w.recoveringFiles.Store(int64(len(left)))
	if err := errors.Join(w.forget(ctx, toForget), w.finishAll(ctx, toFinish)); err != nil {
		return errors.Join(failure, err)
	}
	for _, e := range toFinish {
		w.log.Info("recovered a file", "file", e.final, "bytes", e.length)
	}
	return failure
}

// restore puts a file back as it was at its last commit, and reports whether that leaves something to finish.
func (w *Writer) restore(ctx context.Context, e entry) (kept bool, err error) {
	if e.length == 0 { // nothing is kept, so it need not be reclaimed, which can be slow
		return false, w.remove(ctx, e)
	}
	size, err := w.fs.Reclaim(ctx, e.inUse)
	if absent(err) {
		return false, w.checkRenamed(ctx, e)
	}
	if err != nil {
		return false, err
	}
	if e.length == unknownLength {
		if size == 0 {
			return false, w.remove(ctx, e)
		}
		w.log.Warn("keeping a file whole, as its bookmark was damaged; its end may be torn or repeated", "file", e.final)
		return true, w.fs.Truncate(ctx, e.inUse, size)
	}

	intact, err := e.foundBy(w.reader(ctx, e.inUse))
	if err != nil {
		return false, err
	}
	if !intact || size < e.length {
		// What has its name is torn or is another program's, so it is neither cut nor offered to readers as finished.
		w.lose(e, fateChanged)
		if size == 0 {
			return false, w.remove(ctx, e)
		}
		return false, nil
	}
	if size > e.length {
		w.log.Info("cutting a file back to its last commit", "file", e.final, "uncommitted_bytes", size-e.length)
	}
	return true, w.fs.Truncate(ctx, e.inUse, e.length)
}

func (w *Writer) remove(ctx context.Context, e entry) error {
	if err := w.fs.Remove(ctx, e.inUse); !absent(err) {
		return err
	}
	return nil
}

// checkRenamed reports a file that held events and has neither of its names.
func (w *Writer) checkRenamed(ctx context.Context, e entry) error {
	if !e.finishing && e.length != unknownLength {
		w.lose(e, fateGone)
		return nil
	}
	found, err := w.fs.Exists(ctx, e.final)
	if err != nil && !absent(err) {
		return err
	}
	if !found {
		w.log.Warn("another program moved or deleted a file that may have been finished", "file", e.final, "bytes", e.length)
	}
	return nil
}
