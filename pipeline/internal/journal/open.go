package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// Open opens a journal, or creates it. It recovers by itself from a crash or damage: it keeps all that is intact,
// copies the rest to the directory "damaged", and logs that. It refuses a newer format without changing anything.
func Open(options Options) (*Journal, error) {
	options.FS = cmp.Or(options.FS, disk.OS)
	options.SegmentBytes = cmp.Or(options.SegmentBytes, SegmentBytesFor(options.Capacity.Bytes))
	j := &Journal{
		options:   options,
		room:      queue.Room{Capacity: options.Capacity},
		unwritten: state{isDelta: true},
		writer:    writer{fs: options.FS, dir: options.Dir, log: options.Log, spareBytes: min(4*options.SegmentBytes, 256<<10)},
	}
	if err := j.open(); err != nil {
		return nil, fmt.Errorf("open %s: %w", options.Dir, err)
	}
	return j, nil
}

// SegmentBytesFor returns the size of a segment that suits a capacity.
func SegmentBytesFor(capacity int64) int64 { return min(max(capacity/8, 64<<10), 16<<20) }

func (j *Journal) open() error {
	if !j.options.ReadOnly {
		if err := j.options.FS.MakeDir(j.options.Dir); err != nil {
			return err
		}
	}
	// Read the witness before listing the segments. Beside a running agent, a witness that was read later could name a
	// segment that the listing lacks.
	file, _ := disk.ReadFile(j.options.FS, j.writer.path(witnessFile))
	if err := j.list(); err != nil {
		return err
	}
	padded, err := j.recover(decodeWitness(file))
	if err != nil {
		return err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.updateBacklog()
	if j.options.ReadOnly {
		return nil
	}
	j.shrinkTimer = time.AfterFunc(time.Hour, j.shrink)
	j.shrinkTimer.Stop()
	err = j.await(new(request))
	if errors.Is(err, syscall.ENOSPC) { // the journal must open all the same: draining it is what frees space
		j.options.Log.Error("the disk is full; nothing new is stored until there is room", "dir", j.options.Dir)
		j.writer.resume(padded)
		return nil
	}
	return err
}

// list finds the segments, and checks their versions.
func (j *Journal) list() error {
	names, err := j.options.FS.List(j.options.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.writer.hasSpare = slices.Contains(names, spareFile)
	for _, name := range names {
		var s segment
		if !parseSegmentName(name, &s) {
			continue
		}
		err := j.withFile(s, func(file disk.File) (err error) {
			if s.size, err = file.Size(); err != nil {
				return err
			}
			return checkVersion(file, name)
		})
		if err == nil {
			j.segments = append(j.segments, s)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (j *Journal) withFile(s segment, use func(disk.File) error) error {
	file, err := j.options.FS.Open(j.writer.path(s.name()), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// checkVersion accepts a damaged header: the records have checksums of their own.
func checkVersion(file disk.File, name string) error {
	head := make([]byte, segmentHead)
	if _, err := file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, valid := stripChecksum(head); valid && le.Uint32(head[8:]) > Version {
		return fmt.Errorf("%s has format version %d, and this release reads up to %d; "+
			"run the newer release of Sluice that wrote it", name, le.Uint32(head[8:]), Version)
	}
	return nil
}

// recover rebuilds the state from the last valid checkpoint on. A segment that was made from the spare file ends in
// zeros, which can be written to on a full disk. If the last segment is undamaged and ends so, recover returns it, with
// the size of its records.
func (j *Journal) recover(seen witness) (padded segment, err error) {
	var last segment
	if len(j.segments) > 0 {
		last = j.segments[len(j.segments)-1]
	}
	j.writer.segment.index = max(last.index, seen.segment)
	j.next = last.first

	start, found := j.lastCheckpoint()
	damaged := seen.segment > last.index || len(j.segments) > 0 && (!found || start < len(j.segments)-1)
	for i := start; i < len(j.segments); i++ {
		r := replay{Journal: j, at: i}
		if err := j.withFile(j.segments[i], r.run); err != nil {
			return segment{}, err
		}
		if r.zeros {
			padded = segment{j.segments[i].index, j.segments[i].first, r.end}
		}
		damaged = damaged || r.holes || j.segments[i].index == seen.segment && uint64(r.end) < seen.size
	}
	if len(j.segments) > 0 {
		if !found {
			j.state.settled.Add(queue.Range{To: j.segments[0].first})
		}
		damaged = damaged || j.state.firstWaiting(0) < j.segments[0].first
	}

	if damaged {
		j.options.Log.Error("stored data is damaged or missing; what is intact is kept, and some events may be delivered again",
			"dir", j.options.Dir)
		j.next = max(j.next, seen.next)
		padded = segment{}
		j.state.settled.Add(queue.Range{To: seen.oldest})
		for key, b := range j.state.bookmarks {
			b.Suspect = true
			j.state.bookmarks[key] = b
		}
	}
	if n := len(j.state.settled); n > 0 {
		j.next = max(j.next, j.state.settled[n-1].To)
	}
	return padded, nil
}

// lastCheckpoint returns the last segment that starts with a valid checkpoint, or else the first.
func (j *Journal) lastCheckpoint() (at int, found bool) {
	for i, s := range slices.Backward(j.segments) {
		if j.withFile(s, func(file disk.File) error {
			scan := scanner{file: file, segment: s.index, offset: segmentHead, size: s.size}
			r, err := scan.next()
			if err != nil || r.kind != kindCheckpoint {
				return errDamaged
			}
			_, err = scan.payload(r)
			return err
		}) == nil {
			return i, true
		}
	}
	return 0, false
}
