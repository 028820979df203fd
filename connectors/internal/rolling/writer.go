// Package rolling sorts events into files, rolls them, and recovers them after a crash.
//
// A file passes through these steps, and each is durable before the next begins:
//
//  1. It is recorded in the ledger with length 0.
//  2. It is created under its in-use name, appended to and synced.
//  3. Its length is committed along with the events. Steps 2 and 3 repeat.
//  4. It is renamed.
//  5. It leaves the ledger.
//
// So every unfinished file is in the ledger, and its recorded length covers exactly the committed events.
package rolling

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/format"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxKeptBuffer keeps one huge batch from pinning its memory for good.
const maxKeptBuffer = 32 << 20

// Writer does the work of a [pipeline.FileSink]. After an error other than [pipeline.Outcomes], only Close may be
// called.
type Writer struct {
	config  Config
	buckets template.Template // the directory, a slash and the prefix
	encoder format.Encoder
	fs      FS
	ledger  pipeline.Ledger

	log                      *slog.Logger
	openFiles, finishedFiles *atomic.Int64
	bytesWritten             *atomic.Int64

	current map[string]*file // by bucket: the file that takes its next event
	open    []*file
	closed  []*file // to be finished by the next Roll

	token     uint64 // keeps names apart from those of other writers
	lastStamp int64

	records  []byte  // the running batch, encoded
	touched  []*file // the files that it goes to
	gathered []byte
}

type file struct {
	entry
	bucket string
	handle File
	cause  string // why it takes no more events, or empty

	count            int
	size             int64 // of its records, before compression
	created, written time.Time

	runs    []run // its part of Writer.records
	pending int   // the events in runs
}

type run struct{ start, end int }

// New returns a writer of files in the directories that dir expands to.
func New(config Config, dir template.Template, encoder format.Encoder, fs FS, env pipeline.Env) (*Writer, error) {
	buckets, err := template.Parse(dir.String() + "/" + config.Prefix.String())
	if err != nil {
		return nil, fmt.Errorf("path and prefix: %w", err)
	}
	return &Writer{
		config: config, buckets: buckets, encoder: encoder, fs: fs, log: env.Log,
		openFiles:     env.Metrics.Gauge("open_files"),
		finishedFiles: env.Metrics.Counter("files_finished"),
		bytesWritten:  env.Metrics.Counter("file_bytes"),
		current:       map[string]*file{},
		token:         rand.Uint64() >> 16,
	}, nil
}

// Write appends b to its files, syncs them and stages their lengths.
func (w *Writer) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	if err := w.plan(ctx, b, &outcomes); err != nil {
		return err
	}
	// Open files go first, so that making room never closes one that still has events to take.
	var fresh []*file
	for _, f := range w.touched {
		if f.handle == nil {
			fresh = append(fresh, f)
		} else if err := w.flush(ctx, f); err != nil {
			return err
		}
	}
	if err := w.create(ctx, fresh); err != nil {
		return err
	}
	if cap(w.records) > maxKeptBuffer {
		w.records, w.gathered = nil, nil
	}
	return outcomes.Err()
}

func (w *Writer) create(ctx context.Context, files []*file) (err error) {
	if len(files) == 0 {
		return nil
	}
	if err := w.record(entries(files), entry.bookmark); err != nil {
		return err
	}
	for _, f := range files {
		if len(w.open) >= w.config.MaxOpenFiles {
			stalest := slices.MinFunc(w.open, func(x, y *file) int { return x.written.Compare(y.written) })
			w.seal(stalest, "max_open_files")
			if err := w.close(ctx, stalest); err != nil {
				return err
			}
		}
		if f.handle, err = w.fs.Create(ctx, f.inUse); err != nil {
			return err
		}
		w.open, f.created = append(w.open, f), time.Now()
		w.openFiles.Add(1)
		if err := w.append(ctx, f, w.encoder.Header()); err != nil {
			return err
		}
		if err := w.flush(ctx, f); err != nil {
			return err
		}
	}
	return w.syncDirs(ctx, entries(files))
}

// flush writes f's part of the batch as one block.
func (w *Writer) flush(ctx context.Context, f *file) error {
	if f.pending > 0 {
		block, err := w.encoder.Block(w.gather(f.runs), f.pending)
		if err != nil {
			return fmt.Errorf("encode %s: %w", f.inUse, err)
		}
		if err := w.append(ctx, f, block); err != nil {
			return err
		}
		if err := f.handle.Sync(ctx); err != nil {
			return err
		}
		w.ledger.Stage(f.bookmark())
		f.runs, f.pending, f.written = nil, 0, time.Now()
	}
	if f.cause != "" {
		return w.close(ctx, f)
	}
	return nil
}

func (w *Writer) gather(runs []run) []byte {
	if len(runs) == 1 {
		return w.records[runs[0].start:runs[0].end]
	}
	w.gathered = w.gathered[:0]
	for _, r := range runs {
		w.gathered = append(w.gathered, w.records[r.start:r.end]...)
	}
	return w.gathered
}

func (w *Writer) append(ctx context.Context, f *file, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if err := f.handle.Append(ctx, data); err != nil {
		return err
	}
	f.length += int64(len(data))
	w.bytesWritten.Add(int64(len(data)))
	return nil
}

// seal sends the bucket's later events to a new file.
func (w *Writer) seal(f *file, cause string) {
	f.cause = cause
	delete(w.current, f.bucket)
}

func (w *Writer) close(ctx context.Context, f *file) error {
	i := slices.Index(w.open, f)
	w.open, w.closed = slices.Delete(w.open, i, i+1), append(w.closed, f)
	w.openFiles.Add(-1)
	return f.handle.Close(ctx)
}

func (w *Writer) syncDirs(ctx context.Context, files []entry) error {
	synced := map[string]bool{}
	for _, f := range files {
		if dir := path.Dir(f.inUse); !synced[dir] {
			if err := w.fs.SyncDir(ctx, dir); err != nil {
				return err
			}
			synced[dir] = true
		}
	}
	return nil
}

// Close lets go of the open files without finishing them.
func (w *Writer) Close() error {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	var errs []error
	for len(w.open) > 0 {
		errs = append(errs, w.close(ended, w.open[0]))
	}
	return errors.Join(errs...)
}
