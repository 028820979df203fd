package flow

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const positionsFile = "positions"

// RestorePositions loads the positions of a source that keeps them.
func (f *Flow) RestorePositions(parts Parts) error {
	f.state.inPlace.Store(true)
	if !checkpoint.SavesPositions(parts.Source) {
		return nil
	}
	if err := f.positions.Restore(f.storeIn(f.Env.DataDir, parts)); err != nil {
		return fmt.Errorf("%s: %w", f.Component, err)
	}
	return nil
}

// InheritPositions is RestorePositions for a source that had another name, and so another directory.
func (f *Flow) InheritPositions(parts Parts, formerName, formerDir string) error {
	err := inheritState(formerDir, f.Env.DataDir)
	if err == nil && f.state.inPositions {
		err = f.positions.Inherit(formerName, f.storeIn(formerDir, parts), filepath.Join(f.Env.DataDir, positionsFile))
	}
	f.state.inPlace.Store(err == nil)
	return err
}

// DeletePositions deletes what a source's former name has left, once its positions are inherited.
func DeletePositions(parts Parts, formerName, formerDir string) error {
	err := disk.OS.Remove(filepath.Join(formerDir, positionsFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	_ = disk.OS.Remove(formerDir) // fails if it holds anything else
	former := position.NewSet(formerName, "")
	for _, channel := range bookmarkers(parts) {
		err = errors.Join(err, former.Withdraw(channel))
	}
	return err
}

func (f *Flow) storeIn(dir string, parts Parts) *position.Store {
	store := &position.Store{FS: disk.OS, Path: filepath.Join(dir, positionsFile), Log: f.Env.Log}
	for _, earlier := range parts.EarlierChannels {
		store.Channels = append(store.Channels, position.Channel{earlier})
	}
	if store.Channels != nil {
		return store
	}
	for _, name := range parts.Checkpoints.Channels {
		var stores position.Channel
		for _, channel := range append(slices.Clone(parts.Backlogs[name]), parts.Channels[name]) {
			if bookmarker, ok := channel.Channel.(transaction.Bookmarker); ok {
				stores = append(stores, bookmarker)
			}
		}
		store.Channels = append(store.Channels, stores)
	}
	return store
}

// bookmarkers returns the channels whose puts carry the source's positions.
func bookmarkers(parts Parts) (all []transaction.Bookmarker) {
	for _, name := range parts.Checkpoints.Channels {
		all = append(all, parts.Channels[name].Channel.(transaction.Bookmarker))
	}
	return all
}

// bookmarksOf returns the positions that a group's put carries. There are none while the events of an earlier wiring
// are only in memory: a restart would skip those.
func (f *Flow) bookmarksOf(group []*job) []transaction.Bookmark {
	f.mu.Lock()
	onlyInMemory := f.withoutBookmarks > 0
	f.mu.Unlock()
	if group[0].bookmarkers == nil || group[0].replay || onlyInMemory {
		return nil
	}
	marks := marksOf(group)
	if usesState(group) && f.bookmarked.Load() != group[0].wiring {
		// The state is what all origins have made it, so the channels must know of those too that send nothing now.
		marks = append(f.positions.PutSoFar(), marks...)
	}
	return f.positions.Bookmarks(marks)
}

// notePut is called once a group is in its channels, with the bookmarks that went with it.
func (f *Flow) notePut(group []*job, bookmarks []transaction.Bookmark) {
	if group[0].replay {
		return
	}
	marks := marksOf(group)
	f.positions.NotePut(marks)
	switch {
	case bookmarks != nil && usesState(group):
		f.bookmarked.Store(group[0].wiring)
	case bookmarks == nil && marks != nil:
		f.bookmarked.Store(nil)
	}
}

func usesState(group []*job) bool {
	return slices.ContainsFunc(group, func(j *job) bool { return j.state.isUsed() })
}

func marksOf(group []*job) (marks []*position.Mark) {
	for _, j := range group {
		if j.mark != nil {
			marks = append(marks, j.mark)
		}
		if j.state != nil {
			marks = append(marks, j.state.marks...)
		}
	}
	return marks
}

// SavePositions stores the safe positions now.
func (f *Flow) SavePositions() error { return f.positions.Save() }

// FreezePositions keeps the positions where they are, whatever becomes safe from now on.
func (f *Flow) FreezePositions() {
	f.positions.Freeze()
	f.state.commits.Freeze()
}

// VerifyPositions has the positions saved again, if another program has removed their file.
func (f *Flow) VerifyPositions() { f.positions.Verify() }

// withdrawBookmarks deletes the source's bookmarks from the channels of a wiring, except those in keep.
func (f *Flow) withdrawBookmarks(from *wiring, keep []transaction.Bookmarker) {
	for _, channel := range from.bookmarkers {
		if slices.Contains(keep, channel) || !f.hasSettled() {
			continue
		}
		if err := f.positions.Withdraw(channel); err != nil {
			f.Env.Log.Debug("bookmarks stay in a channel that the source has left", "error", err)
		}
	}
}

// WithdrawBookmarks deletes the bookmarks of a source that a reload has removed from its channels.
func (f *Flow) WithdrawBookmarks() { f.withdrawBookmarks(f.wiring.Load(), nil) }
