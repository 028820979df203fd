package rolling

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// obstacleWait is how long an event waits when its header names a file in place of a directory.
const obstacleWait = time.Minute

// directoryFaults are the errors that may hold for one directory and not for the next. A full disk is not among them.
var directoryFaults = []error{fs.ErrPermission, syscall.EDQUOT, syscall.EMLINK, syscall.ELOOP, ErrNotDirectory, ErrRefused, errTaken}

// isDirectoryFault takes an error of the [FS] or of a [File].
func isDirectoryFault(err error) bool {
	return slices.ContainsFunc(directoryFaults, func(fault error) bool { return errors.Is(err, fault) })
}

// holdsBackOnlyItsOwn reports whether events for other directories may go on after err.
func (w *Writer) holdsBackOnlyItsOwn(err error) bool {
	return w.manyDirs && isDirectoryFault(err)
}

// OrderKey returns the [pipeline.SinkTraits.OrderKey] of a sink that writes to dir: an event's directory.
func (c *Config) OrderKey(dir template.Template) func(pipeline.Event) string {
	clock := c.Clock
	clock.Present = c.PathTime == "now"
	return func(e pipeline.Event) string {
		expanded, _ := dir.PathExpander(clock).Append(nil, e) // an event with no directory is rejected, in any order
		return string(expanded)
	}
}

// rootOf returns the leading directories of dir that hold no escape, and so are the same for all events.
func rootOf(dir template.Template) string {
	literal, _, _ := strings.Cut(dir.String(), "%")
	root, _ := path.Split(literal)
	return root
}

// refusal is why a bucket takes no more events of the running batch.
type refusal struct {
	cause error
	// byHeader says that the events' headers had a part in the name that was refused.
	byHeader bool
}

// apply gives event i its outcome.
func (r refusal) apply(outcomes *pipeline.Outcomes, i int) {
	if r.byHeader && errors.Is(r.cause, ErrNotDirectory) {
		outcomes.Suspect(i, r.cause, obstacleWait)
	} else {
		outcomes.Postpone(i, r.cause)
	}
}

func (w *Writer) describe(dir string, cause error) error {
	return w.concealNames(fmt.Errorf("directory %q: %w", path.Clean(dir), cause))
}

// eachFile is like each, but the fault of one directory stops no other file. The caller must then call leaveToRecovery.
func (w *Writer) eachFile(ctx context.Context, files []*file, do func(i int) error) error {
	err := each(w.parallel(), len(files), func(i int) error {
		err := do(i)
		if w.holdsBackOnlyItsOwn(err) {
			files[i].fail(ctx, err)
			return nil
		}
		return err
	})
	for _, f := range files {
		if f.fault != nil {
			w.failed = append(w.failed, f)
		}
	}
	return err
}

// postponeFailed postpones the running batch's events whose file has failed. So that a bucket's events stay in order,
// its later files fail too.
func (w *Writer) postponeFailed(ctx context.Context, outcomes *pipeline.Outcomes) {
	if len(w.failed) == 0 {
		return
	}
	causes := map[string]error{}
	for _, f := range w.touched {
		switch cause := causes[f.bucket]; {
		case cause != nil && f.fault == nil:
			f.fail(ctx, cause)
			w.failed = append(w.failed, f)
		case cause == nil && f.fault != nil:
			causes[f.bucket] = w.describe(path.Dir(f.inUse), f.fault)
		}
	}
	for i, f := range w.placed {
		if f != nil && f.fault != nil {
			outcomes.Postpone(i, causes[f.bucket])
		}
	}
	w.touched = slices.DeleteFunc(w.touched, hasFailed)
}

// fail lets go of a file whose directory is at fault.
func (f *file) fail(ctx context.Context, fault error) {
	f.fault = fault
	if f.handle != nil {
		_ = f.close(ctx) // recovery reclaims a file that did not close
	}
}

func hasFailed(f *file) bool { return f.fault != nil }

// leaveToRecovery leaves the files that have failed to recovery, which cuts them back to their last commit as after a crash.
func (w *Writer) leaveToRecovery() {
	if len(w.failed) == 0 {
		return
	}
	done := map[*file]bool{} // a file may have failed twice
	for _, f := range w.failed {
		if done[f] {
			continue
		}
		done[f] = true
		if f.cause == "" {
			w.active.remove(f)
		}
		w.leftovers.add(f.entry)
	}
	w.failed = nil
	w.sealed = slices.DeleteFunc(w.sealed, hasFailed)
	w.dropClosed()
}
