package taildir

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	blockSize     = 256 << 10
	blocksPerTurn = 8
)

var errTruncated = errors.New("the file no longer holds what was read from it")

// catchUp gives the files turns until none has anything to read.
func (t *tailer) catchUp(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for busy := true; busy; {
		busy = false
		t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.retired })
		unfinished := map[name]bool{} // the generations of one path are read in order
		for _, f := range t.files {
			if !t.due(f) || unfinished[f.id.Path] {
				continue
			}
			more, err := t.turn(ctx, f)
			if err != nil {
				return err
			}
			if more {
				busy, unfinished[f.id.Path] = true, true
			}
		}
		t.putAwayIdle()
	}
	return ctx.Err()
}

func (t *tailer) due(f *file) bool {
	if f.retired || f.retry > t.scans || f.handle == nil && !f.missing.IsZero() {
		return false
	}
	return f.behind() || t.finished(f) || f.joining && t.joined(f)
}

// joined reports whether the last multi-line event of a file has waited long enough for more lines.
func (t *tailer) joined(f *file) bool { return t.Multiline != nil && f.quietFor(t.Multiline.Timeout) }

// finished reports whether the writer of a rotated or idle file seems to be done with it.
func (t *tailer) finished(f *file) bool {
	return (f.rotated || f.handle != nil && f.status.deleted) && f.quietFor(t.RotateWait) ||
		t.idle(f) && f.splitter.Offset() < f.status.size
}

// turn reads a share of f, and reports whether another round is needed. Only a failure to send is an error.
func (t *tailer) turn(ctx context.Context, f *file) (more bool, err error) {
	t.reading = f
	defer func() { t.reading = nil }()
	out := output{t: t, f: f}
	more, f.err = t.read(ctx, &out)
	if out.send(ctx); out.err != nil {
		return false, out.err
	}
	switch {
	case errors.Is(f.err, errTruncated):
		f.err = nil
		return true, t.restart(ctx, f)
	case errors.Is(f.err, errMoved), errors.Is(f.err, errNoDescriptor):
		f.err = nil
	case f.err != nil:
		f.retry = t.scans + 1
	case !f.behind() && !f.retired && t.finished(f) && f.splitter.Offset() == f.splitter.Consumed():
		t.release(f)
	}
	return more, ctx.Err()
}

// release lets go of a finished file. One that still has a name is watched for late writes.
func (t *tailer) release(f *file) {
	f.rotated = false
	if f.status.deleted {
		t.retire(f)
	} else if f.scan != t.scans {
		t.close(f)
	}
}

// read passes some blocks of a file to out, and reports whether there are more.
func (t *tailer) read(ctx context.Context, out *output) (more bool, err error) {
	f := out.f
	if err := t.open(f); err != nil {
		return false, err
	}
	before, err := statOpen(f.handle)
	if err != nil {
		return false, err
	}
	f.observe(before)
	if f.newcomer && !f.started() && !f.quietFor(t.RotateWait) && t.mayBeCopy(f) {
		return false, nil
	}
	end, finished, joined := before.size, t.finished(f), t.joined(f)
	if t.env.Drain {
		// In a file that has grown since the start, the last line is not the last, and waits for the next run.
		end, finished, joined = min(end, f.drainTo), end <= f.drainTo, false
	}
	for range blocksPerTurn {
		block, err := t.readBlock(f, end)
		if err != nil {
			return false, err
		}
		f.id.Modified, f.size = before.modified, before.size
		f.save()
		if out.split(ctx, block); out.err != nil || f.retired {
			return false, nil
		}
		if f.splitter.Consumed() >= end {
			if f.caughtUp = before.stamp; finished && !f.behind() {
				f.splitter.Finish(out.batch())
			} else if joined && !f.behind() {
				f.splitter.Flush(out.batch())
			}
			f.joining = f.splitter.Joining()
			return false, nil
		}
	}
	return true, nil
}

// readBlock returns the next bytes of f before end, once it is sure that they follow those it read last.
func (t *tailer) readBlock(f *file, end int64) ([]byte, error) {
	offset := f.splitter.Consumed()
	overlap := min(offset, markSize) // a mark must not shrink to the few bytes of a short read
	data, err := readAt(f.handle, t.buffer[:overlap+min(max(end-offset, 0), blockSize)], offset-overlap)
	if err != nil {
		return nil, err
	}
	// Checking after the read also catches a truncation just before it.
	if fits, err := f.id.fits(f.handle); err != nil {
		return nil, err
	} else if !fits || int64(len(data)) < overlap {
		return nil, errTruncated
	}
	block := data[overlap:]
	if len(block) == 0 {
		return nil, nil
	}
	f.id.note(data, offset-overlap)

	// A writer that does not append goes on at its old offset after a truncation, and leaves zeros before that.
	if offset == f.hole {
		zeros := t.Encoding.Align(int64(len(block) - len(bytes.TrimLeft(block, "\x00"))))
		f.hole += zeros
		f.splitter.Reset(f.hole)
		return block[zeros:], nil
	}
	return block, nil
}

// output gathers the lines of one turn into batches, and sends them.
type output struct {
	t   *tailer
	f   *file
	b   *pipeline.Batch
	err error
}

func (o *output) batch() *pipeline.Batch {
	if o.b == nil {
		o.b = pipeline.NewBatch()
		for _, header := range o.t.headerNames {
			o.b.Share(header, []byte(o.t.Headers[header]))
		}
		group, _ := o.t.patterns.choiceFor(string(o.f.id.Path))
		for _, header := range group.headerNames {
			o.b.Share(header, []byte(group.headers[header]))
		}
		if o.t.FileHeader != "" {
			o.b.Share(o.t.FileHeader, []byte(o.f.id.Path))
		}
	}
	return o.b
}

func (o *output) split(ctx context.Context, block []byte) {
	size := o.t.in.BatchSize()
	for len(block) > 0 && o.err == nil && !o.f.retired {
		if block = o.f.splitter.Split(o.batch(), block, size); o.b.Full(size) {
			o.send(ctx)
		}
	}
}

// send sends the lines gathered so far. The watcher may run meanwhile.
func (o *output) send(ctx context.Context) {
	b, f := o.b, o.f
	if b == nil {
		return
	}
	o.b = nil
	next := f.splitter.Offset()
	if b.Len() == 0 && next == f.origin.Next() {
		b.Release()
		return
	}
	o.t.mu.Unlock()
	defer o.t.mu.Lock()
	o.err = f.origin.Send(ctx, b, next)
}
