package rolling

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
)

// maxHandles is how many files stay open where they can be opened again. That costs little beside a file's fsync.
const maxHandles = 512

// claimDescriptors asks for the files that stay open, and for what is opened only briefly.
func claimDescriptors(maxFiles int, filesystem FS) *descriptors.Share {
	if _, reopens := filesystem.(Reopener); reopens {
		maxFiles = min(maxFiles, maxHandles)
	}
	return descriptors.Claim(maxFiles + filesystem.Parallel())
}

// parallel returns how many files or directories may be worked on at once. Each may need a descriptor.
func (w *Writer) parallel() int { return min(w.fs.Parallel(), max(w.descriptors.Limit()/4, 1)) }

// handleLimit returns how many files may stay open.
func (w *Writer) handleLimit() int {
	return min(w.maxFiles, max(w.descriptors.Limit()-w.parallel(), 1))
}

// makeRoom closes the files that have been idle longest, until n more may be open. Those that cannot be opened again
// are sealed.
func (w *Writer) makeRoom(ctx context.Context, n int) error {
	excess := min(len(w.open)+n-w.handleLimit(), len(w.open))
	if excess <= 0 {
		return nil
	}
	idlest := slices.SortedStableFunc(slices.Values(w.open), func(x, y *file) int { return x.written.Compare(y.written) })[:excess]
	if _, reopens := w.fs.(Reopener); !reopens {
		for _, f := range idlest {
			w.seal(f, "max_open_files")
		}
	}
	defer w.dropClosed()
	return w.eachFile(ctx, idlest, func(i int) error {
		// This is the last chance to rescue its events through the handle.
		if err := idlest[i].handle.Check(ctx); err != nil {
			return err
		}
		return idlest[i].close(ctx)
	})
}

// create makes f, with the format's header.
func (w *Writer) create(ctx context.Context, f *file, header []byte) error {
	handle, err := w.fs.Create(ctx, f.inUse)
	f.mayExist = !errors.Is(err, fs.ErrExist)
	if err != nil {
		return err
	}
	f.handle = handle
	w.createdFiles.Add(1)
	return w.append(ctx, f, header, 0)
}

// reopen opens a file that was closed to make room, if it is still as it was left.
func (w *Writer) reopen(ctx context.Context, f *file) error {
	handle, err := w.fs.(Reopener).Reopen(ctx, f.inUse, f.synced.length)
	if absent(err) {
		return ErrChangedOutside
	}
	if err != nil {
		return err
	}
	f.handle = handle
	found, err := f.synced.foundBy(f.reader(ctx))
	if err == nil && !found {
		return ErrChangedOutside
	}
	return err
}

func (f *file) reader(ctx context.Context) reader {
	return func(data []byte, offset int64) error { return f.handle.ReadAt(ctx, data, offset) }
}

func (f *file) close(ctx context.Context) error {
	handle := f.handle
	f.handle = nil
	return handle.Close(ctx)
}

// dropClosed takes the files that have no handle off the list of open ones.
func (w *Writer) dropClosed() {
	w.open = slices.DeleteFunc(w.open, func(f *file) bool { return f.handle == nil })
	w.openFiles.Store(int64(len(w.open)))
}

// closeAll lets go of every open file without finishing it.
func (w *Writer) closeAll(ctx context.Context) error {
	var errs []error
	for _, f := range w.open {
		errs = append(errs, f.close(ctx))
	}
	w.dropClosed()
	return errors.Join(errs...)
}
