package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sort"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/queue"
)

// cursor reads the puts in order.
type cursor struct {
	next    uint64 // the first event that it has not passed
	file    disk.File
	scanner scanner
}

func (c *cursor) close() {
	if c.file != nil {
		_ = c.file.Close()
	}
	c.file = nil
	c.scanner = scanner{}
}

// readResult is what one step of a cursor passed: a put, or a run of events that could not be read.
type readResult struct {
	batch   *pipeline.Batch // nil if the events could not be read
	first   uint64          // the number of the batch's first event
	put     time.Time
	waiting queue.Set // those of its events that are not settled
}

// unread reports whether any waiting event lies ahead of c. mu is held.
func (j *Journal) unread(c *cursor) bool { return j.state.firstWaiting(c.next) < j.next }

// advance moves c past the next put or unreadable run. The caller has checked that a waiting event lies ahead. mu is
// held, and is released during the read.
func (j *Journal) advance(c *cursor) (readResult, error) {
	from := j.state.firstWaiting(c.next)
	i := sort.Search(len(j.segments), func(i int) bool { return j.segments[i].first > from }) - 1
	passed := queue.Range{From: from, To: j.next}
	var found readResult
	if i >= 0 {
		s := j.segments[i]
		end := j.events(i).To
		read := func() (err error) {
			j.mu.Unlock()
			defer j.mu.Lock()
			found, passed.To, err = j.read(c, s, queue.Range{From: from, To: end})
			return err
		}
		err := read()
		if err == nil && found.batch == nil && j.restored(c, s) {
			c.close()
			err = read()
		}
		if err != nil {
			c.close()
			return readResult{}, err
		}
	} else if len(j.segments) > 0 {
		passed.To = j.segments[0].first
	}
	c.next = passed.To
	found.waiting = j.state.settled.Missing(passed)
	return found, nil
}

// read returns the put in s that holds the first wanted event, and the number of the event after it. If that event is
// unreadable, the result has no batch and end is the first event that may be readable.
func (j *Journal) read(c *cursor, s segment, wanted queue.Range) (found readResult, end uint64, err error) {
	if c.file == nil || c.scanner.segment != s.index {
		buf := c.scanner.buf
		c.close()
		if c.file, err = j.options.FS.Open(j.writer.path(s.name()), os.O_RDONLY); errors.Is(err, fs.ErrNotExist) {
			return readResult{}, wanted.To, nil
		} else if err != nil {
			return readResult{}, 0, err
		}
		c.scanner = scanner{file: c.file, segment: s.index, offset: segmentHead, buf: buf}
	}
	scan := &c.scanner
	if scan.size, err = c.file.Size(); err != nil {
		return readResult{}, 0, err
	}
	scan.size = min(scan.size, s.size)

	for {
		from := scan.offset
		r, err := scan.next()
		if errors.Is(err, io.EOF) {
			j.setAside(c.file, s, from, scan.size, "damaged bytes")
			return readResult{}, wanted.To, nil
		} else if err != nil {
			return readResult{}, 0, err
		}
		j.setAside(c.file, s, from, r.start, "damaged bytes")
		if r.kind != kindPut || r.events.Len() == 0 || r.events.To <= wanted.From {
			continue
		}
		if r.events.From > wanted.From {
			scan.offset = r.start
			return readResult{}, min(r.events.From, wanted.To), nil
		}

		payload, err := scan.payload(r)
		if err == nil {
			found.batch, found.put, err = decodePut(payload, r.events.Len())
		}
		found.first = r.events.From
		if errors.Is(err, errDamaged) {
			j.setAside(c.file, s, r.start, r.end, "a damaged record")
			found = readResult{}
			err = nil
		}
		return found, min(r.events.To, wanted.To), err
	}
}

// Entry is a waiting event, valid until the function that was given it returns.
type Entry struct {
	pipeline.Event
	// Number is the event's place in the journal.
	Number uint64
	Put    time.Time
}

// Scan calls visit with each event that is waiting now, in order, until visit returns an error. It changes nothing, and
// returns the events that it could not read.
func (j *Journal) Scan(visit func(Entry) error) (unreadable queue.Set, err error) {
	var c cursor
	defer c.close()
	j.mu.Lock()
	defer j.mu.Unlock()
	for end := j.next; err == nil && j.state.firstWaiting(c.next) < end; {
		var s readResult
		if s, err = j.advance(&c); s.batch == nil {
			unreadable = append(unreadable, s.waiting...)
			continue
		}
		j.mu.Unlock()
		for _, r := range s.waiting {
			for n := r.From; n < r.To && err == nil; n++ {
				err = visit(Entry{s.batch.At(int(n - s.first)), n, s.put})
			}
		}
		s.batch.Release()
		j.mu.Lock()
	}
	return unreadable, err
}
