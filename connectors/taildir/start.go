package taildir

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/pipeline"
)

// startedKey names an origin with no file. It tells a later run that it is not the first, even if no file is left. Its
// state is a digest of the positions that were last taken over from Flume or handed back to it.
const startedKey = "started"

// start restores the generations of earlier runs, and scans for the first time.
func (t *tailer) start(ctx context.Context) error {
	origins := t.in.Origins()
	for _, origin := range origins {
		if err := t.restore(origin); err != nil {
			return err
		}
	}
	t.undoMoves()
	tookOver, err := t.takeOver()
	if err != nil {
		return err
	}
	slices.SortStableFunc(t.files, func(a, b *file) int { return older(a.id.Born, a.id.Modified, b.id.Born, b.id.Modified) })
	t.scan()
	if len(origins) > 0 || tookOver || t.StartAt != "end" {
		return nil
	}
	for _, f := range t.files {
		t.skipToEnd(f)
	}
	// Sending saves the new origins.
	err = t.in.Origin(startedKey).Send(ctx, pipeline.NewBatch(), 0)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (t *tailer) restore(origin pipeline.Origin) error {
	if origin.Key() == startedKey {
		return nil
	}
	state := origin.State()
	if len(state) == 0 { // saved in the instant between its making and its first state
		origin.Forget()
		return nil
	}
	id, err := parseIdentity(state)
	if err != nil {
		return fmt.Errorf("a saved position cannot be used: %w; run the Sluice that saved it, "+
			"or rename the source to read all files again", err)
	}
	if !t.patterns.selects(string(id.Path)) {
		return nil // the position waits for the day when the config selects its file again
	}
	f := t.track(origin, id)
	t.unbound[f.status.fileID] = append(t.unbound[f.status.fileID], f)
	return nil
}

// findSaved returns the generation of an earlier run that matches the file at location, or nil.
func (t *tailer) findSaved(location string, st status) *file {
	var match *file
	for _, f := range t.unbound[st.withoutDevice()] {
		// With no birth time, an inode alone could belong to any file on any device.
		sameFile := st.born != 0 || f.location() == location
		if f.compressed() { // its fingerprints are not of its raw bytes
			if sameFile || f.id.Archive.stamp() == st.stamp {
				return f
			}
			continue
		}
		if (sameFile || f.started()) && f.id.Head.foundIn(location) && f.id.Tail.foundIn(location) {
			return f
		}
		if sameFile {
			match = f // truncated, which its first turn will find
		}
	}
	return match
}

// skipToEnd moves the position to the end of the last whole line, or of the file if that cannot be read.
func (t *tailer) skipToEnd(f *file) {
	end := f.status.size
	if t.open(f) == nil && !inputfile.IsCompressed(f.location(), f.handle) {
		end = t.lineStart(f, end)
	}
	t.skipTo(f, end)
}

// skipTo moves the position forward, as if the bytes before end had been read.
func (t *tailer) skipTo(f *file, end int64) {
	if t.open(f) == nil {
		buffer := make([]byte, fingerprintSize) // the reader may be using its own
		if head, err := readAt(f.handle, buffer, 0); err == nil {
			f.id.updateFingerprints(head, 0)
		}
		from := max(end-fingerprintSize, 0)
		if tail, err := readAt(f.handle, buffer[:end-from], from); err == nil {
			f.id.updateFingerprints(tail, from)
		}
	}
	f.splitter.Reset(end)
	f.save()
	f.origin.Skip(end)
}

// lineStart returns the start of the line that is unfinished at end.
func (t *tailer) lineStart(f *file, end int64) int64 {
	for to := t.Encoding.Align(end); to > 0; to -= fingerprintSize {
		from := max(to-fingerprintSize, 0)
		data, err := readAt(f.handle, t.buffer[:to-from], from)
		if err != nil {
			return end
		}
		if n := t.Encoding.LastLineEnd(data); n > 0 {
			return from + int64(n)
		}
	}
	return 0
}
