package rolling

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// plan encodes b and gives each event its file, so that all new files are known before any is made.
func (w *Writer) plan(ctx context.Context, b *pipeline.Batch, outcomes *pipeline.Outcomes) (err error) {
	clear(w.touched)
	w.records = w.records[:0]
	w.touched = w.touched[:0]
	if size := int(b.Size().Bytes) + b.Len(); size > cap(w.records) {
		w.records = make([]byte, 0, 2*size) // what is never touched costs no memory
	}
	clear(w.placed)
	w.placed = slices.Grow(w.placed[:0], b.Len())[:b.Len()]
	refused := map[string]refusal{} // by bucket
	r := newRouter(w.buckets, w.config.Clock)
	var f *file
	for e := range b.All() {
		changed, fault := r.route(e)
		if changed {
			f = w.active.byBucket[string(r.bucket)]
		}
		var records []byte
		if fault == nil {
			records, fault = w.encoder.AppendRecord(w.records, e)
		}
		if fault != nil {
			outcomes.Reject(e.Index(), fault.Error())
			continue
		}

		record := run{len(w.records), len(records)}
		size := int64(record.end - record.start)
		limit := int64(w.config.RollSize)
		if f != nil && limit > 0 && f.size+size > limit {
			w.touch(f)
			w.seal(f, "roll_size")
		}
		if f == nil || f.cause != "" {
			f, err = w.startFile(ctx, e.Index(), &r, refused, outcomes)
			if err != nil {
				return err
			}
			if f == nil {
				continue
			}
		}

		w.placed[e.Index()] = f
		w.records = records
		w.touch(f)
		f.add(record)
		f.bodies += int64(len(e.Body()))
		if f.count == w.config.RollCount {
			w.seal(f, "roll_count")
		} else if limit > 0 && f.size >= limit {
			w.seal(f, "roll_size")
		} else if most := int64(w.config.RollBodySize); most > 0 && f.bodies >= most {
			w.seal(f, "roll_body_size")
		}
		if f.cause != "" {
			f = nil
		}
	}
	return nil
}

func (w *Writer) touch(f *file) {
	if f.pending == 0 {
		w.touched = append(w.touched, f)
	}
}

func (f *file) add(record run) {
	f.count++
	f.pending++
	f.size += int64(record.end - record.start)
	if last := len(f.runs) - 1; last >= 0 && f.runs[last].end == record.start {
		f.runs[last].end = record.end
	} else {
		f.runs = append(f.runs, record)
	}
}

// startFile returns a new file for the bucket that r has found for event i. If there can be none, it gives the event
// its outcome and returns nil, or returns an error that is the whole destination's.
func (w *Writer) startFile(ctx context.Context, i int, r *router, refused map[string]refusal, outcomes *pipeline.Outcomes) (*file, error) {
	if known, ok := refused[string(r.bucket)]; ok {
		known.apply(outcomes, i)
		return nil, nil
	}
	bucket := string(r.bucket)
	f, byHeader, err := w.newFile(ctx, bucket, r.base)
	switch {
	case byHeader && errors.Is(err, ErrBadName):
		outcomes.Reject(i, fmt.Sprintf("with this event's values for %q, %v", w.buckets.Names(), err))
		return nil, nil
	case !w.holdsBackOnlyItsOwn(err):
		return f, err
	}
	if err := w.makeDir(ctx, w.root); err != nil {
		return nil, fmt.Errorf("make directory %q: %w", w.root, err)
	}
	refused[bucket] = refusal{cause: w.describe(path.Dir(bucket), err), byHeader: byHeader}
	refused[bucket].apply(outcomes, i)
	return nil, nil
}

// newFile names a bucket's next file and makes its directory. Headers had no part in bucket[:base], and byHeader says
// that an error is about what follows that.
func (w *Writer) newFile(ctx context.Context, bucket string, base int) (f *file, byHeader bool, err error) {
	dir, prefix := path.Split(bucket)
	fixed := dir[:min(base, len(dir))]
	if err := w.makeDir(ctx, fixed); err != nil {
		return nil, false, fmt.Errorf("make directory %q: %w", fixed, err)
	}
	f = &file{bucket: bucket}
	if dir != fixed {
		err = w.makeDir(ctx, dir)
	}
	if err == nil {
		f.entry, err = w.freeEntry(ctx, dir, prefix)
	}
	if err != nil {
		return nil, base < len(bucket), err
	}
	w.active.add(f)
	return f, false, nil
}

// router finds the buckets of one batch's events.
type router struct {
	expander *template.Expander // nil when all share one bucket
	last     pipeline.Event
	routed   bool // bucket is last's
	bucket   []byte
	base     int
}

func newRouter(buckets template.Template, clock template.Clock) router {
	if text, ok := buckets.Constant(); ok {
		return router{bucket: []byte(text), base: len(text)}
	}
	return router{expander: buckets.PathExpander(clock)}
}

// route sets bucket and base to e's, and reports whether they may differ from the last event's.
func (r *router) route(e pipeline.Event) (changed bool, fault error) {
	if r.routed && (r.expander == nil || r.expander.Alike(e, r.last)) {
		return false, nil
	}
	if r.expander != nil {
		r.bucket, fault = r.expander.Append(r.bucket[:0], e)
		r.base = r.expander.Base()
	}
	r.last = e
	r.routed = fault == nil
	return r.routed, fault
}
