package journal

import (
	"errors"
	"io"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// replay applies one segment's records to the state.
type replay struct {
	*Journal
	at    int
	end   int64 // of the last valid record
	holes bool  // there is damage before end
	zeros bool  // only zeros follow end
}

func (r *replay) run(file disk.File) error {
	s := r.segments[r.at]
	isLast := r.at == len(r.segments)-1
	scan := scanner{file: file, segment: s.index, offset: segmentHead, size: s.size}
	for r.end = segmentHead; ; {
		rec, err := scan.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && (isLast || rec.kind != kindPut || rec.events.To <= r.events(r.at).To) {
			err = r.apply(&scan, rec)
		}
		if errors.Is(err, errDamaged) {
			continue
		} else if err != nil {
			return err
		}
		if rec.start > r.end {
			r.holes = true
			r.setAside(file, s, r.end, rec.start, "damaged bytes")
		}
		r.end = rec.end
	}
	if r.options.ReadOnly {
		return nil
	}
	r.zeros = r.setAside(file, s, r.end, s.size, "an unfinished write")
	return file.Sync() // after kill -9, what was just read may be only in the page cache
}

func (r *replay) apply(scan *scanner, rec record) error {
	payload, err := scan.payload(rec)
	if err != nil {
		return err
	}
	settled, bookmarks, err := decodeState(rec.kind, payload)
	if err == nil {
		r.state.apply(settled, bookmarks)
		r.next = max(r.next, rec.events.To)
	}
	return err
}
