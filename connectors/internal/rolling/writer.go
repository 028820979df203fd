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
	config   Config
	buckets  template.Template // the directory, a slash and the prefix
	encoder  format.Encoder
	header   []byte
	fs       FS
	ledger   pipeline.Ledger
	draining bool

	log                      *slog.Logger
	openFiles, finishedFiles *atomic.Int64
	bytesWritten             *atomic.Int64
	createdFiles             *atomic.Int64
	recoveringFiles          *atomic.Int64

	current   map[string]*file // by bucket: the file that takes its next event
	open      []*file
	closed    []*file // to be finished by the next Roll
	leftovers leftovers

	token     uint64 // keeps names apart from those of other writers
	lastStamp int64
	series    int64 // when it was made, in milliseconds
	named     int   // how many names it has chosen

	records  []byte  // the running batch, encoded
	touched  []*file // the files that it goes to
	gathered []byte
	blocks   []byte // those that wait for their files
}

type file struct {
	entry
	bucket string
	handle File // nil unless it is open
	// mayExist is set once an attempt to make it may have succeeded.
	mayExist bool
	cause    string // why it takes no more events, or empty

	count            int
	size             int64 // of its records, before compression
	bodies           int64 // the size of its events' bodies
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
	config.Present = config.PathTime == "now"
	return &Writer{
		config: config, buckets: buckets, encoder: encoder, header: encoder.Header(), fs: fs, log: env.Log, draining: env.Drain,
		recoveringFiles: env.Metrics.Gauge("recovering_files"),
		openFiles:       env.Metrics.Gauge("open_files"),
		createdFiles:    env.Metrics.Counter("files_created"),
		finishedFiles:   env.Metrics.Counter("files_finished"),
		bytesWritten:    env.Metrics.Counter("file_bytes"),
		current:         map[string]*file{},
		token:           rand.Uint64() >> 16,
		series:          nextMillis(),
	}, nil
}

// Write appends b to its files, syncs them and stages their lengths.
func (w *Writer) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	if err := w.plan(ctx, b, &outcomes); err != nil {
		return err
	}
	// Open files go first, so that making room never closes one that still has events to take.
	var open, fresh []*file
	for _, f := range w.touched {
		if f.handle == nil {
			fresh = append(fresh, f)
		} else {
			open = append(open, f)
		}
	}
	if err := w.flush(ctx, open); err != nil {
		return err
	}
	if err := w.create(ctx, fresh); err != nil {
		return errors.Join(err, w.disown(fresh))
	}
	if cap(w.records) > maxKeptBuffer {
		w.records, w.gathered, w.blocks = nil, nil, nil
	}
	return outcomes.Err()
}

// seal sends the bucket's later events to a new file.
func (w *Writer) seal(f *file, cause string) {
	f.cause = cause
	delete(w.current, f.bucket)
}

// close closes open files, and leaves them for the next Roll to finish.
func (w *Writer) close(ctx context.Context, files []*file) error {
	defer w.dropClosed()
	return each(w.fs.Parallel(), len(files), func(i int) error { return files[i].close(ctx) })
}

func (f *file) close(ctx context.Context) error {
	handle := f.handle
	f.handle = nil
	return handle.Close(ctx)
}

// dropClosed moves the files that have no handle off the list of open ones.
func (w *Writer) dropClosed() {
	w.open = slices.DeleteFunc(w.open, func(f *file) bool {
		if f.handle != nil {
			return false
		}
		w.closed = append(w.closed, f)
		w.openFiles.Add(-1)
		return true
	})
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
	for _, f := range w.open {
		errs = append(errs, f.close(ended))
	}
	w.dropClosed()
	return errors.Join(errs...)
}
