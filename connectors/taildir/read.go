package taildir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

const (
	blockSize     = 256 << 10
	blocksPerTurn = 8
)

var (
	errTruncated = errors.New("the file no longer holds what was read from it")
	errShrunk    = errors.New("the file has lost its unread end during its turn")
)

// catchUp gives the files turns until none has anything to read.
func (t *tailer) catchUp(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for busy := true; busy; {
		busy = false
		if err := t.saveChanges(ctx); err != nil {
			return err
		}
		t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.retired })
		t.announceBacklogs()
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
				busy = true
				unfinished[f.id.Path] = true
			}
		}
		t.cleanUpIdle()
	}
	for _, f := range t.files {
		f.origin.SetBehind(false)
	}
	return ctx.Err()
}

// announceBacklogs tells the agent which files the next round of turns will read from. A file stands for the later
// generations of its path too, until the round ends.
func (t *tailer) announceBacklogs() {
	announced := map[name]bool{}
	for _, f := range t.files {
		behind := t.mayRead(f) && f.behind() && !announced[f.id.Path]
		f.origin.SetBehind(behind)
		if behind {
			announced[f.id.Path] = true
		}
	}
}

func (t *tailer) mayRead(f *file) bool { return !f.retired && f.retry <= t.scans && f.reachable() }

func (t *tailer) due(f *file) bool {
	switch {
	case !t.mayRead(f):
		return false
	case f.behind(), !f.nextTurn.IsZero() && !time.Now().Before(f.nextTurn):
		return true
	case f.compressed():
		return f.copyOf != nil && (f.copyOf.retired || f.copyOf.compressed() || !f.copyOf.reachable())
	}
	return t.finished(f) || f.timedOut() || t.mayCarryOver(f)
}

// timedOut reports whether the last event of a file has waited long enough for more lines.
func (f *file) timedOut() bool { return f.timeout > 0 && f.quietFor(f.timeout) }

// finished reports whether the writer of a rotated or idle file seems to be done with it.
func (t *tailer) finished(f *file) bool {
	if time.Since(f.keptOpen) < t.RotateWait {
		return false
	}
	deleted := f.handle != nil && f.status.deleted
	if (f.rotated || deleted) && f.quietFor(t.RotateWait) {
		return true
	}
	return t.idle(f) && f.splitter.Offset() < f.status.size
}

// turn reads a bounded amount of f, and reports whether another round is needed. It returns an error only if sending
// fails or ctx ends.
func (t *tailer) turn(ctx context.Context, f *file) (more bool, err error) {
	t.reading = f
	t.justMoved = nil
	defer func() { t.reading = nil }()
	if f.moving {
		if err := t.saveChanges(ctx); err != nil || f.retired {
			return false, err
		}
	}
	f.nextTurn = time.Time{}
	out := output{t: t, f: f}
	more, f.err = t.read(ctx, &out)
	out.send(ctx)
	if err := cmp.Or(out.err, ctx.Err()); err != nil {
		f.err = nil
		return false, err
	}
	switch {
	case errors.Is(f.err, errTruncated):
		f.err = nil
		return true, t.handleTruncation(ctx, f)
	case errors.Is(f.err, errMoved), errors.Is(f.err, errNoDescriptor), errors.Is(f.err, errShrunk):
		f.err = nil
	case f.err != nil:
		f.retry = t.scans + 1
	case f.retired:
	case f.compressed():
		t.releaseArchive(f)
	case !f.behind() && t.finished(f) && f.splitter.Offset() >= f.status.size && !t.keptOpen(f):
		t.release(f)
	}
	t.limitMemory(f)
	if original := t.justMoved; original != nil && f.retired && t.due(original) { // it goes before later generations
		_, err := t.turn(ctx, original)
		return true, err
	}
	return more, nil
}

// release closes or retires a finished file. One that still has a name is watched for late writes.
func (t *tailer) release(f *file) {
	f.rotated = false
	f.id.Finished = true
	f.save()
	switch {
	case !f.status.deleted && f.scan != t.scans:
		t.close(f)
	case f.status.deleted && !f.missingSince.IsZero() && !t.awaitsArchive(f): // a scan has looked for its compressed copy
		t.retireOrMove(f)
	}
}

// releaseArchive closes a compressed file after its turn.
func (t *tailer) releaseArchive(f *file) {
	f.rotated = false
	if f.status.deleted {
		t.abandon(f, "was deleted")
	} else {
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
	f.detectCompression()
	if f.compressed() {
		return t.readArchive(ctx, out)
	}
	if wait := t.RotateWait - f.age(); wait > 0 && !f.started() && t.mayBeCopy(f) {
		f.nextTurn = time.Now().Add(wait)
		return false, nil
	}
	if f.truncated && f.id.Head.End == 0 && f.id.Size > 0 { // it has no fingerprint to check
		return false, errTruncated
	}
	if t.readCopiesFirst(f) || t.yieldsToPredecessor(f) {
		return true, nil
	}
	end := before.size
	if t.env.Drain {
		end = min(end, f.drainTo)
	}
	if t.stillUnfinished(f, end) {
		f.caughtUp = before.stamp
		return false, nil
	}
	t.inheritColumns(f)
	if f.id.Text.Carry.From != "" && f.origin.Safe() > 0 {
		f.splitter.ForgetCarried()
	}
	if err := f.splitter.ReadLayout(func() io.Reader { return io.NewSectionReader(f.handle, 0, end) }); err != nil {
		return false, err
	}
	// A turn must get past one event, since what is unfinished at its end may be dropped.
	from := f.splitter.Offset()
	cursor := f.splitter.Cursor()
	stuck := func() bool { return f.splitter.Offset() == from && bytes.Equal(f.splitter.Cursor(), cursor) }
	for blocks := 0; blocks < blocksPerTurn || stuck() && ctx.Err() == nil; blocks++ {
		block, err := t.readBlock(f, end)
		if err != nil {
			return false, err
		}
		if blocks == 0 {
			f.truncated = false
			f.id.Modified = before.modified
			f.id.Size = before.size
		}
		f.id.Finished = f.id.Finished && len(block) == 0
		f.save()
		out.split(ctx, block)
		if out.err != nil || f.retired {
			return false, nil
		}
		if f.splitter.Consumed() >= end {
			f.caughtUp = before.stamp
			t.endText(ctx, out)
			return false, nil
		}
	}
	return true, nil
}

// readBlock returns the next bytes of f before end, once it is sure that they follow those it read last.
func (t *tailer) readBlock(f *file, end int64) ([]byte, error) {
	offset := f.splitter.Consumed()
	overlap := min(offset, fingerprintSize) // a fingerprint must not shrink to the few bytes of a short read
	data, err := readAt(f.handle, t.buffer[:overlap+min(max(end-offset, 0), blockSize)], offset-overlap)
	if err != nil {
		return nil, err
	}
	// Checking after the read also catches a truncation just before it.
	if matches, err := f.id.matches(f.handle); err != nil {
		return nil, err
	} else if !matches || int64(len(data)) < overlap {
		return nil, errTruncated
	}
	block := data[overlap:]
	if len(block) == 0 && offset < end {
		return nil, errShrunk
	}
	if len(block) == 0 {
		return nil, nil
	}
	if offset+int64(len(block)) >= f.id.Tail.End { // reading a dropped line again must not move the fingerprint back
		f.id.updateFingerprints(data, offset-overlap)
	}
	return t.skipHole(f, block), nil
}

// skipHole returns the next block of f without the zeros at the file's start. A writer that does not append goes on
// at its old offset after a truncation, and leaves zeros before that.
func (t *tailer) skipHole(f *file, block []byte) []byte {
	if f.splitter.Consumed() != f.hole {
		return block
	}
	zeros := t.Encoding.Align(int64(len(block) - len(bytes.TrimLeft(block, "\x00"))))
	f.hole += zeros
	f.splitter.Reset(f.hole)
	return block[zeros:]
}
