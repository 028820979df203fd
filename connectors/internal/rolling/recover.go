package rolling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const (
	// patience is the longest that new events wait for the recovery of old files.
	patience = 15 * time.Second
	// recovering is the activity under which health reports on leftovers that their directory holds back.
	recovering = "finishing the files of a directory"
)

// leftovers are the files that are still to be recovered: an earlier writer's, and those that have failed.
type leftovers struct {
	files   []entry
	busy    int   // how many of them only need more time
	fault   error // why the first of the others cannot be recovered now
	backoff pipeline.Backoff
	due     time.Time // of the next attempt to recover them
}

func newLeftovers(files []entry) leftovers {
	// Hadoop 2 starts a recovery over at each request, so they must end up more than a heartbeat apart.
	return leftovers{files: files, backoff: pipeline.Backoff{Min: 500 * time.Millisecond, Max: 6 * time.Second}}
}

func (l *leftovers) add(e entry) { l.files = append(l.files, e) }

// retryLater keeps a file whose directory is at fault for the next attempt at recovery.
func (w *Writer) retryLater(e entry, fault error) {
	w.leftovers.add(e)
	if w.leftovers.fault == nil {
		w.leftovers.fault = conceal(fmt.Errorf("finish %s: %w", e.inUse, fault))
		w.health.Report(recovering, w.leftovers.fault)
	}
}

// Recover finishes the files in the ledger, less what was never committed. It touches no others. Unless the agent is
// draining, it leaves those that take long to a later commit.
func (w *Writer) Recover(ctx context.Context, ledger transaction.Ledger) error {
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
	w.leftovers = newLeftovers(files)
	wait := patience
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/4) // the rest is for the write
	}
	until := time.Now().Add(wait)
	// An earlier config may have made these names from headers.
	return conceal(w.keepRecovering(ctx, func() bool { return w.draining || w.leftovers.due.Before(until) }))
}

// keepRecovering recovers leftovers, with pauses, until no leftover is busy or it may wait no longer.
func (w *Writer) keepRecovering(ctx context.Context, mayWait func() bool) error {
	for {
		if err := w.recoverLeftovers(ctx); err != nil || w.leftovers.busy == 0 || !mayWait() {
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

// recoverLeftovers tries each leftover once. Those that are done leave the ledger even if another fails.
func (w *Writer) recoverLeftovers(ctx context.Context) error {
	files := w.leftovers.files
	results := slices.Repeat([]error{ErrBusy}, len(files)) // for those that are not reached
	kept := make([]bool, len(files))
	failure := each(w.parallel(), len(files), func(i int) error {
		kept[i], results[i] = w.restore(ctx, files[i])
		if err := results[i]; err != nil && !errors.Is(err, ErrBusy) && !isDirectoryFault(err) {
			return fmt.Errorf("recover %s: %w", files[i].inUse, err)
		}
		return nil
	})
	w.leftovers = leftovers{backoff: w.leftovers.backoff}
	var toFinish, toForget []entry
	for i, e := range files {
		switch {
		case isDirectoryFault(results[i]):
			w.retryLater(e, results[i])
		case results[i] != nil:
			w.leftovers.add(e)
			w.leftovers.busy++
		case kept[i]:
			toFinish = append(toFinish, e)
		default:
			toForget = append(toForget, e)
		}
	}
	failure = errors.Join(failure, w.forget(ctx, toForget))
	finished, err := w.finishAll(ctx, toFinish)
	for _, e := range finished {
		w.log.Info("recovered a file", "file", e.final, "bytes", e.length)
	}

	if len(w.leftovers.files) == 0 {
		w.leftovers.backoff.Reset()
	} else {
		w.leftovers.due = time.Now().Add(w.leftovers.backoff.Next())
	}
	w.recoveringFiles.Store(int64(len(w.leftovers.files)))
	w.health.Report(recovering, w.leftovers.fault)
	return errors.Join(failure, err)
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
	if errors.Is(err, ErrUnrecoverable) {
		w.lose(e, err.Error())
		return false, nil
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
		// What has its name is torn or is another program's, so it is not cut, removed or offered to readers as finished.
		w.lose(e, fateChanged)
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
