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
			return err
		}
		files = append(files, e)
	}
	if len(files) == 0 {
		return nil
	}
	// After an error rather than a crash, the last commit may not be durable yet.
	if err := w.record(files, entry.bookmark); err != nil {
		return err
	}
	// Hadoop 2 starts a recovery over at each request, so they must end up more than a heartbeat apart.
	w.leftovers = leftovers{files: files, backoff: pipeline.Backoff{Min: 500 * time.Millisecond, Max: 6 * time.Second}}
	start := time.Now()
	return w.sweepWhile(ctx, func() bool { return w.draining || time.Since(start) < patience })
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
	recovered := make([]bool, len(files))
	err := each(w.fs.Parallel(), len(files), func(i int) error {
		err := w.recoverFile(ctx, files[i])
		if recovered[i] = err == nil; err == nil || errors.Is(err, ErrBusy) {
			return nil
		}
		return fmt.Errorf("recover %s: %w", files[i].inUse, err)
	})
	var done, left []entry
	for i, e := range files {
		if recovered[i] {
			done = append(done, e)
		} else {
			left = append(left, e)
		}
	}
	w.leftovers.files, w.leftovers.due = left, time.Now().Add(w.leftovers.backoff.Next())
	w.recoveringFiles.Store(int64(len(left)))
	if len(done) == 0 {
		return err
	}
	return errors.Join(err, w.record(done, entry.deletion))
}

func (w *Writer) recoverFile(ctx context.Context, e entry) (err error) {
	var size int64
	if e.length == 0 { // nothing is kept, so it need not be reclaimed, which can be slow
		err = w.fs.Remove(ctx, e.inUse)
	} else if size, err = w.fs.Reclaim(ctx, e.inUse); err == nil {
		if err := w.trim(ctx, e, size); err != nil {
			return err
		}
	}
	if absent(err) {
		err = w.checkRenamed(ctx, e)
	}
	if err != nil {
		return err
	}
	if err := w.fs.SyncDir(ctx, path.Dir(e.inUse)); !absent(err) {
		return err
	}
	return nil
}

// checkRenamed warns if a file that held events has neither of its names.
func (w *Writer) checkRenamed(ctx context.Context, e entry) error {
	found, err := w.fs.Exists(ctx, e.final)
	if err != nil && !absent(err) {
		return err
	}
	if !found && e.length > 0 {
		w.log.Warn("another program moved or deleted a file that held delivered events", "file", e.inUse, "bytes", e.length)
	}
	return nil
}

func (w *Writer) trim(ctx context.Context, e entry, size int64) error {
	keep := min(size, e.length)
	if e.length == unknownLength {
		keep = size
		w.log.Warn("keeping a file whole, as its bookmark was damaged; its end may be torn or repeated", "file", e.final)
	} else if size < e.length {
		w.log.Error("a file has lost delivered events", "file", e.final, "bytes", size, "expected", e.length)
	}
	if keep == 0 {
		return w.fs.Remove(ctx, e.inUse)
	}
	if keep < size {
		w.log.Info("cutting a file back to its last commit", "file", e.final, "uncommitted_bytes", size-keep)
	}
	if err := w.fs.Truncate(ctx, e.inUse, keep); err != nil {
		return err
	}
	if err := w.finish(ctx, e); err != nil {
		return err
	}
	w.log.Info("recovered a file", "file", e.final, "bytes", keep)
	return nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrBadName) }
