package rolling

import (
	"container/list"
	"time"
)

// file is an unfinished file.
type file struct {
	entry
	synced content // what is committed, and its part of the running batch
	bucket string
	handle File // nil unless it is open
	// mayExist is set once an attempt to make it may have succeeded.
	mayExist bool
	cause    string // why it takes no more events, or empty
	fault    error  // of its directory; once set, the file is left to recovery

	count            int
	size             int64 // of its records, before compression
	bodies           int64 // the size of its events' bodies
	created, written time.Time
	inAge, inUsage   *list.Element // its places in activeFiles

	runs    []run // its part of Writer.records
	pending int   // the events in runs
}

type run struct{ start, end int }

// activeFiles holds the file that takes each bucket's next event. The lists let a writer find those that are due
// without looking at the others.
type activeFiles struct {
	byBucket map[string]*file
	byAge    list.List // the oldest first
	byUsage  list.List // the one that has been idle longest first
}

func newActiveFiles() *activeFiles { return &activeFiles{byBucket: map[string]*file{}} }

func (a *activeFiles) add(f *file) {
	f.created = time.Now()
	f.written = f.created
	f.inAge = a.byAge.PushBack(f)
	f.inUsage = a.byUsage.PushBack(f)
	a.byBucket[f.bucket] = f
}

func (a *activeFiles) remove(f *file) {
	a.byAge.Remove(f.inAge)
	a.byUsage.Remove(f.inUsage)
	delete(a.byBucket, f.bucket)
}

// noteWrite restarts f's idle time. It does not bring back a file that was removed.
func (a *activeFiles) noteWrite(f *file) {
	f.written = time.Now()
	a.byUsage.MoveToBack(f.inUsage)
}

func (a *activeFiles) count() int { return len(a.byBucket) }

// oldest and idlest need at least one file.
func (a *activeFiles) oldest() *file { return a.byAge.Front().Value.(*file) }
func (a *activeFiles) idlest() *file { return a.byUsage.Front().Value.(*file) }
