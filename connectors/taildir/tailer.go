package taildir

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// A scan looks at every file, so it runs less often when there are many: each filesPerPoll files add one poll
	// between two scans, up to mostPolls. The polls in between look only at the files that changed within activeFor.
	filesPerPoll = 200
	mostPolls    = 20
	activeFor    = 10 * time.Second
)

// tailer is one run of a source.
type tailer struct {
	*source
	in          pipeline.Intake
	descriptors *descriptors.Share
	buffer      []byte

	// mu guards the rest, and the files. The reader releases it only to send, to decompress or to wait.
	mu        sync.Mutex
	files     []*file // oldest first
	byFileID  map[fileID]*file
	unbound   map[fileID][]*file // files of earlier runs that have yet to be found
	opened    map[*file]bool
	reading   *file
	justMoved *file   // it has just moved into its compressed copy
	moves     []*file // those whose moves have yet to be saved
	unsaved   bool    // a generation was added or has moved since the origins were last saved
	held      int     // the sum of the files' held
	flume     takeover

	scans    int
	scanned  time.Time // when the latest scan began
	listings map[string]listing
	warned   map[string]bool  // patterns, and paths
	problems map[string]error // what the latest scan could not look at, by path
	reported map[string]error
}

func newTailer(s *source, in pipeline.Intake) *tailer {
	return &tailer{
		source: s, in: in, descriptors: descriptors.Claim(s.MaxOpenFiles), buffer: make([]byte, fingerprintSize+blockSize),
		byFileID: map[fileID]*file{}, unbound: map[fileID][]*file{}, opened: map[*file]bool{},
		listings: map[string]listing{}, warned: map[string]bool{}, problems: map[string]error{},
	}
}

// run reads until ctx ends or a drain is done.
func (t *tailer) run(ctx context.Context) error {
	if t.env.Drain {
		return t.drain(ctx)
	}

	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	polled := make(chan struct{}, 1)
	watcher.Go(func() { t.watch(ctx, polled) })
	for {
		if err := t.catchUp(ctx); err != nil {
			return err
		}
		select {
		case <-polled:
		case <-ctx.Done():
			return nil
		}
	}
}

// drain reads what the first scan found.
func (t *tailer) drain(ctx context.Context) error {
	if err := t.catchUpAndWait(ctx); err != nil {
		return err
	}
	clear(t.listings)
	for _, f := range t.files {
		if !f.retired && !f.missingSince.IsZero() && !t.locate(f) {
			t.adoptMissed(f, nil)
		}
	}
	if err := t.catchUpAndWait(ctx); err != nil {
		return err
	}
	for _, f := range t.files {
		if !f.retired && !f.missingSince.IsZero() && t.goneForGood(f) {
			t.abandon(f, "is gone")
		}
	}
	t.reportStatus()
	if !t.cleansUp() {
		return nil
	}
	t.in.Settle()
	t.cleanUpIdle()
	t.reportStatus()
	return nil
}

// catchUpAndWait also gives their turns to the files that must first be quiet for a little longer.
func (t *tailer) catchUpAndWait(ctx context.Context) error {
	for {
		if err := t.catchUp(ctx); err != nil {
			return err
		}
		i := slices.IndexFunc(t.files, func(f *file) bool { return !f.nextTurn.IsZero() && t.mayRead(f) })
		if i < 0 {
			return nil
		}
		select {
		case <-time.After(time.Until(t.files[i].nextTurn)):
		case <-ctx.Done():
		}
	}
}

// unlocked lets the watcher run during some slow work of the reader.
func (t *tailer) unlocked(work func()) {
	t.mu.Unlock()
	defer t.mu.Lock()
	work()
}

// watch keeps the files' status current until ctx ends, and signals after each poll.
func (t *tailer) watch(ctx context.Context, polled chan<- struct{}) {
	for skipped := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(t.PollInterval):
		}
		t.mu.Lock()
		skipped++
		if skipped > min(len(t.files)/filesPerPoll, mostPolls-1) {
			t.scan()
			skipped = 0
		} else {
			t.refreshActive()
		}
		t.mu.Unlock()
		select {
		case polled <- struct{}{}:
		default:
		}
	}
}

func (t *tailer) refreshActive() {
	for f := range t.opened {
		if time.Since(time.Unix(0, f.status.modified)) < activeFor {
			f.refresh()
		}
	}
}

// refresh updates the status of an open file. An error shows at its next turn.
func (f *file) refresh() {
	if st, err := statOpen(f.handle); err == nil {
		f.observe(st)
	} else {
		f.caughtUp = unread
	}
}
