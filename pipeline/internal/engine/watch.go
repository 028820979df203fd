package engine

import (
	"context"
	"io/fs"
	"os"
	"time"
)

const (
	watchEvery = time.Second
	// restFor is how long files must stay the same before they count as written.
	restFor = 200 * time.Millisecond
)

// stamps holds what each file was like before it was read: nil for one that is missing, or not regular.
// Links are followed, so one that is swapped shows as a change.
type stamps map[string]fs.FileInfo

func stampOf(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

func (s stamps) add(path string) {
	if _, known := s[path]; !known {
		s[path] = stampOf(path)
	}
}

func (s stamps) changed() bool {
	for path, was := range s {
		is := stampOf(path)
		if (is == nil) != (was == nil) || is != nil &&
			(!os.SameFile(is, was) || is.Size() != was.Size() || is.Mode() != was.Mode() || !is.ModTime().Equal(was.ModTime())) {
			return true
		}
	}
	return false
}

// watch reloads after each change to the config's files, until ctx ends.
func (r *running) watch(ctx context.Context) {
	for sleep(ctx, watchEvery) {
		for r.seen.Load().changed() {
			now := stamps{}
			for path := range *r.seen.Load() {
				now.add(path)
			}
			if !sleep(ctx, restFor) {
				return
			}
			if !now.changed() && r.seen.Load().changed() { // a signal may have come first
				_, _ = r.reload(ctx) // it logs
			}
		}
	}
}

// sleep reports whether ctx is still alive after d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
