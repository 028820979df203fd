package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

const (
	nextFile    = "next.tmp"
	spareFile   = "spare"
	witnessFile = "witness"
	damagedDir  = "damaged"

	segmentName = "%010d-%020d.seg"
)

// segment is a file of the log. It holds the events from first up to the next segment's first.
type segment struct {
	index, first uint64
	size         int64
}

func (s segment) name() string { return fmt.Sprintf(segmentName, s.index, s.first) }

func parseSegmentName(name string, s *segment) bool {
	_, err := fmt.Sscanf(name, segmentName, &s.index, &s.first)
	return err == nil && s.name() == name
}

// writer appends to the last segment.
//
// It keeps a spare file of zeros. On a full disk that becomes the next segment, so takes can still be committed,
// and draining frees space. No put is accepted until there is a spare again.
type writer struct {
	fs         disk.FS
	dir        string
	log        *slog.Logger
	spareBytes int64

	segment    segment
	file       disk.File // nil after any error
	checkpoint int64     // where the checkpoint ends
	dirty      bool
	hasSpare   bool
	witness    disk.File
}

func (w *writer) path(name string) string { return filepath.Join(w.dir, name) }

func (w *writer) usable() bool { return w.file != nil }

// written returns how much follows the checkpoint.
func (w *writer) written() int64 { return w.segment.size - w.checkpoint }

// roll starts a new segment, durably.
func (w *writer) roll(first uint64, checkpoint []byte) error {
	if w.usable() {
		_ = w.ensureInPlace() // if it fails, the old segment's events are counted as lost later
	}
	w.abandon()
	if err := w.fs.MakeDir(w.dir); err != nil {
		return err
	}
	err := w.start(nextFile, disk.Create, first, checkpoint)
	if err != nil && w.hasSpare {
		_ = w.fs.Remove(w.path(nextFile))
		w.hasSpare = false
		err = w.start(spareFile, os.O_RDWR, first, checkpoint)
	}
	return err
}

func (w *writer) start(from string, flag int, first uint64, checkpoint []byte) error {
	s := segment{w.segment.index + 1, first, int64(segmentHead + len(checkpoint))}
	placeRecord(checkpoint, 0, s.index, segmentHead)
	file, err := w.fs.Open(w.path(from), flag)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(append(segmentHeader(), checkpoint...), 0); err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = w.fs.Rename(w.path(from), w.path(s.name()))
	}
	if err == nil {
		w.segment = s
		w.checkpoint = s.size
		err = w.fs.SyncDir(w.dir)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	w.file = file
	w.dirty = false
	return nil
}

// resume continues writing in the zeros at the end of s, if s is the last run's last segment. It is the fallback when
// the disk is too full for a new segment.
func (w *writer) resume(s segment) {
	if s.size > 0 && s.index == w.segment.index {
		if file, err := w.fs.Open(w.path(s.name()), os.O_RDWR); err == nil {
			w.segment = s
			w.checkpoint = s.size
			w.file = file
		}
	}
}

func (w *writer) keepSpare() error {
	if w.hasSpare {
		return nil
	}
	err := disk.Replace(w.fs, w.path(spareFile), make([]byte, w.spareBytes+2*w.checkpoint))
	w.hasSpare = err == nil
	return err
}

func (w *writer) append(record []byte, first uint64) error {
	placeRecord(record, first, w.segment.index, w.segment.size)
	if _, err := w.file.WriteAt(record, w.segment.size); err != nil {
		w.abandon()
		return err
	}
	w.segment.size += int64(len(record))
	w.dirty = true
	return nil
}

// sync makes the segment durable, and then says so in the witness file.
func (w *writer) sync(next, oldest uint64) error {
	if w.dirty {
		if err := w.file.Sync(); err != nil {
			w.abandon()
			return err
		}
		w.dirty = false
	}
	if err := w.ensureInPlace(); err != nil {
		return err
	}
	// The witness only makes the report after damage more exact, so it is never synced, and errors are ignored.
	if w.witness == nil {
		w.witness, _ = w.fs.Open(w.path(witnessFile), os.O_RDWR|os.O_CREATE)
	}
	if w.witness != nil {
		_, _ = w.witness.WriteAt(witness{w.segment.index, uint64(w.segment.size), next, oldest}.encode(), 0)
	}
	return nil
}

func (w *writer) remove(s segment) (gone bool) {
	err := w.fs.Remove(w.path(s.name()))
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func (w *writer) abandon() {
	if w.file != nil {
		_ = w.file.Close() // nothing relies on what is not synced
		w.file = nil
	}
}

func (w *writer) close() {
	w.abandon()
	if w.witness != nil {
		_ = w.witness.Close()
	}
}

// witness is the content of the file "witness", which records how much of the log has been synced. With it, Open can
// tell the loss of committed records from a torn last write.
type witness struct{ segment, size, next, oldest uint64 }

func (w witness) encode() (data []byte) {
	for _, n := range []uint64{w.segment, w.size, w.next, w.oldest} {
		data = le.AppendUint64(data, n)
	}
	return appendChecksum(data)
}

// decodeWitness returns zeros, which claim nothing, for a damaged file.
func decodeWitness(file []byte) witness {
	data, ok := stripChecksum(file)
	if !ok || len(data) != 32 {
		return witness{}
	}
	return witness{le.Uint64(data), le.Uint64(data[8:]), le.Uint64(data[16:]), le.Uint64(data[24:])}
}
