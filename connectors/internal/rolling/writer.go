// Package rolling sorts events into files, rolls them, and recovers them after a crash.
//
// A file passes through these steps, and each is durable before the next begins:
//
//  1. It is recorded in the ledger with length 0.
//  2. It is created under its in-use name, appended to, synced, and checked to be still there.
//  3. Its length is committed along with the events. Steps 2 and 3 repeat.
//  4. It is marked as finishing in the ledger, and renamed.
//  5. It leaves the ledger.
//
// So every unfinished file is in the ledger, and its recorded length covers exactly the committed events.
//
// If another program disturbs a file, the writer copies its committed events from the open handle where it can, and
// then recovers as after a crash. Recovery reports the events that it cannot find as lost.
//
// If one directory of several refuses a step, only its file goes to recovery, and only its events are postponed.
package rolling

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"path"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// maxKeptBuffer keeps one huge batch from pinning its memory for good.
const maxKeptBuffer = 32 << 20

// Writer does the work of a [transaction.Committer]. After an error other than [pipeline.Outcomes], only Close may be
// called.
type Writer struct {
	config   Config
	maxFiles int               // that are unfinished
	buckets  template.Template // the directory, a slash and the prefix
	root     string            // the directories that all buckets start with
	manyDirs bool
	encoder  fileformat.Encoder
	header   []byte
	fs       FS
	ledger   transaction.Ledger
	draining bool

	uncommitted []transaction.Bookmark // the lengths of the files that were written since the last commit

	log                      *slog.Logger
	health                   *pipeline.Health
	openFiles, finishedFiles *atomic.Int64
	bytesWritten             *atomic.Int64
	createdFiles             *atomic.Int64
	recoveringFiles          *atomic.Int64
	rescuedFiles, lostEvents *atomic.Int64

	active    *activeFiles
	sealed    []*file // they take no more events, and the next commit finishes them
	failed    []*file // those with a fault that are not yet among the leftovers
	leftovers leftovers

	descriptors *descriptors.Share
	open        []*file
	lastCheck   time.Time // of the open files
	changedDirs []string  // that are still to be synced

	token     uint64 // keeps names apart from those of other writers
	lastStamp int64
	series    int64 // when it was made, in milliseconds
	named     int   // how many names it has chosen

	records  []byte  // the running batch, encoded
	touched  []*file // the files that it goes to
	placed   []*file // the file of each of its events, or nil
	gathered []byte
	blocks   []byte // those that wait for their files
}

// New returns a writer of files in the directories that dir expands to. It keeps at most maxFiles unfinished.
// The caller closes it.
func New(config Config, maxFiles int, dir template.Template, encoder fileformat.Encoder, fs FS, env pipeline.Env) (*Writer, error) {
	buckets, err := config.buckets(dir)
	if err != nil {
		return nil, err
	}
	config.Present = config.PathTime == "now"
	_, oneDir := dir.Constant()
	return &Writer{
		config: config, buckets: buckets, encoder: encoder, header: encoder.Header(), fs: fs, log: env.Log, draining: env.Drain,
		recoveringFiles: env.Metrics.Gauge("recovering_files"),
		openFiles:       env.Metrics.Gauge("open_files"),
		createdFiles:    env.Metrics.Counter("files_created"),
		finishedFiles:   env.Metrics.Counter("files_finished"),
		bytesWritten:    env.Metrics.Counter("file_bytes"),
		rescuedFiles:    env.Metrics.Counter("files_rescued"),
		lostEvents:      env.Metrics.Counter("events_lost"),
		health:          env.Health,
		root:            rootOf(dir),
		manyDirs:        !oneDir,
		maxFiles:        maxFiles,
		active:          newActiveFiles(),
		descriptors:     claimDescriptors(maxFiles, fs),
		token:           rand.Uint64() >> 16,
		series:          nextMillis(),
	}, nil
}

// Write appends b to its files, syncs them and notes their lengths for the next commit.
func (w *Writer) Write(ctx context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	err := w.withRescue(ctx, func() error {
		outcomes = pipeline.Outcomes{}
		return w.write(ctx, b, &outcomes)
	})
	if err != nil {
		return w.concealNames(err)
	}
	for _, f := range w.touched {
		f.content = f.synced
		w.uncommitted = append(w.uncommitted, f.bookmark())
	}
	if cap(w.records) > maxKeptBuffer {
		w.records = nil
		w.gathered = nil
		w.blocks = nil
	}
	return outcomes.Err()
}

func (w *Writer) write(ctx context.Context, b *pipeline.Batch, outcomes *pipeline.Outcomes) error {
	err := w.plan(ctx, b, outcomes)
	// The next attempt would find the new directories, and take them for durable.
	_, syncErr := w.syncDirs(ctx, nil)
	if err := errors.Join(err, syncErr); err != nil {
		return err
	}
	var fresh []*file
	for _, f := range w.touched {
		if !f.mayExist {
			fresh = append(fresh, f)
		}
	}
	if err := w.record(entries(fresh), entry.bookmark); err != nil {
		return err
	}
	if err := w.flush(ctx, w.touched); err != nil {
		return errors.Join(err, w.forgetUncreated(fresh))
	}
	refused, err := w.syncDirs(ctx, entries(fresh))
	if err != nil {
		return err
	}
	if len(refused) > 0 {
		if err := w.eachFile(ctx, fresh, func(i int) error { return refused[path.Dir(fresh[i].inUse)] }); err != nil {
			return err
		}
	}
	w.postponeFailed(ctx, outcomes)
	w.leaveToRecovery()
	return nil
}

// seal sends the bucket's later events to a new file. The caller sees to it that f is closed.
func (w *Writer) seal(f *file, cause string) {
	f.cause = cause
	w.active.remove(f)
	w.sealed = append(w.sealed, f)
}

// Close lets go of the open files without finishing them.
func (w *Writer) Close() error {
	defer w.descriptors.Release()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return w.concealNames(w.closeAll(ended))
}
