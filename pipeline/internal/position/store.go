package position

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Store is where a set's positions outlive the process.
type Store struct {
	FS   disk.FS
	Path string
	// Channels are the source's required channels if all of them keep bookmarks, and otherwise none.
	Channels []Channel
	Log      *slog.Logger

	saving  sync.Mutex
	changes uint64 // the set's, at the last save
}

// Channel is the stores of one channel's bookmarks: the channel itself, and those that it has replaced.
type Channel []transaction.Bookmarker

// Restore loads the set from store, and saves it there from now on.
func (s *Set) Restore(store *Store) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store = store
	file, err := disk.ReadFile(store.FS, store.Path)
	exists := !errors.Is(err, fs.ErrNotExist)
	if err != nil && exists {
		return err
	}
	origins, whole, err := decodeFile(file)
	if err != nil {
		return fmt.Errorf("read %s: %w", store.Path, err)
	}
	for _, o := range origins {
		t := s.add(o)
		t.stored = true
		t.savedPosition = o.Position
	}
	if exists && !whole {
		aside := fmt.Sprintf("%s.damaged.%d", store.Path, time.Now().Unix())
		store.Log.Error("saved positions are damaged; an origin whose position is gone is read again from its start",
			"file", store.Path, "intact", len(origins), "copy", aside, "copy_error", disk.Replace(store.FS, aside, file))
		s.changed()
	}
	s.adoptBookmarks(whole)
	s.hasBookmarks = len(store.Channels) > 0
	store.Channels = nil // a reload may close them
	return nil
}

// Inherit restores the set from the store of a source that had another name, and saves it at path from now on.
func (s *Set) Inherit(formerName string, former *Store, path string) error {
	old := NewSet(formerName, s.salt)
	if err := old.Restore(former); err != nil {
		return err
	}
	s.mu.Lock()
	for _, t := range old.trackers {
		s.add(t.saved)
	}
	s.store = &Store{FS: former.FS, Path: path, Log: former.Log}
	s.changed()
	s.mu.Unlock()
	return s.Save()
}

// Verify makes the next save write the positions file again, if another program has removed it.
func (s *Set) Verify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil || len(s.trackers) == 0 {
		return
	}
	file, err := s.store.FS.Open(s.store.Path, os.O_RDONLY)
	if err != nil {
		s.changed()
		return
	}
	_ = file.Close() // nothing was written
}

// Introduce makes sure that the origin outlives a crash, so that its events will have the same ids after one.
func (t *Tracker) Introduce() error {
	t.set.mu.Lock()
	known := t.stored || t.gone
	t.set.mu.Unlock()
	if known {
		return nil
	}
	return t.set.Save()
}

// Save stores the safe positions, if they are saved at all and have changed.
func (s *Set) Save() error {
	s.mu.Lock()
	store := s.store
	s.mu.Unlock()
	if store == nil {
		return nil
	}
	store.saving.Lock()
	defer store.saving.Unlock()

	s.mu.Lock()
	changes := s.changes
	var trackers []*Tracker
	var origins []saved
	for _, t := range s.trackers {
		trackers = append(trackers, t)
		origins = append(origins, t.saved)
	}
	s.mu.Unlock()
	if changes == store.changes {
		return nil
	}

	sorted := slices.SortedFunc(slices.Values(origins), func(a, b saved) int { return strings.Compare(a.Key, b.Key) })
	err := store.FS.MakeDir(filepath.Dir(store.Path))
	if err == nil {
		err = disk.Replace(store.FS, store.Path, encodeFile(sorted))
	}
	if err != nil {
		return fmt.Errorf("save positions: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	store.changes = changes
	for i, t := range trackers {
		t.stored = true
		t.savedPosition = origins[i].Position
	}
	return nil
}

// KeepSaving saves each change until ctx ends, spending at most a twentieth of the time on that.
func (s *Set) KeepSaving(ctx context.Context, report func(error)) {
	for s.store != nil && ctx.Err() == nil {
		s.mu.Lock()
		err := s.signal.Until(ctx, &s.mu, func() bool { return s.changes != s.store.changes })
		s.mu.Unlock()
		if err != nil {
			return
		}
		start := time.Now()
		report(s.Save())
		select {
		case <-ctx.Done():
		case <-time.After(min(max(20*time.Since(start), 100*time.Millisecond), 2*time.Second)):
		}
	}
}
