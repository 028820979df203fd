package engine

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// formerSource is what a renamed source was, until it has taken over the positions.
type formerSource struct {
	manifest.Component
	running *source // nil unless a reload is removing it
	parts   flow.Parts
}

// inheriting reports whether the source has yet to take over the positions of its former name.
func (s *source) inheriting() bool { return s.former.Load() != nil }

func (t topology) awaitsPositionsOf(name string) bool {
	return slices.ContainsFunc(t.sources, func(s *source) bool {
		former := s.former.Load()
		return former != nil && former.Name == name
	})
}

// formerSource recognises a source that was renamed: its name is new, and one of its type and id_salt is gone that
// had the same keys or, failing that, one of the same paths.
func (r *running) formerSource(t *transition, c *config.Source) (former manifest.Component, renamed bool) {
	recorded := r.currentManifest().Sources
	if _, known := manifest.Find(recorded, c.Name); known || !checkpoint.HasOwnDir(c) {
		return former, false
	}
	own := recordOfSource(c)
	gone := slices.DeleteFunc(slices.Clone(recorded), func(former manifest.Component) bool {
		stays := slices.ContainsFunc(t.next.config.Sources, func(s *config.Source) bool { return s.Name == former.Name })
		return stays || former.Type != own.Type || former.IDSalt != own.IDSalt || t.next.awaitsPositionsOf(former.Name)
	})
	i := slices.IndexFunc(gone, func(former manifest.Component) bool { return former.Keys == own.Keys })
	if i < 0 {
		i = slices.IndexFunc(gone, func(former manifest.Component) bool { return overlap(own.Paths, former.Paths) })
	}
	if i < 0 {
		return former, false
	}
	return gone[i], true
}

// bookmarkJournals returns the directories of the channels whose puts carry a source's positions.
func (t topology) bookmarkJournals(c *config.Source) (dirs []string) {
	for _, name := range t.checkpoints.Source(c).Channels {
		dirs = append(dirs, t.channel(name).journals...)
	}
	return dirs
}

// earlierChannels returns where a source last kept its bookmarks, if a start finds that its channels have changed.
// After a crash those are ahead of its positions file.
func (r *running) earlierChannels(t *transition, c *config.Source, recorded manifest.Component) (earlier []transaction.Bookmarker) {
	if t.old.config != nil || slices.Equal(recorded.Journals, t.next.bookmarkJournals(c)) {
		return nil
	}
	for _, dir := range recorded.Journals {
		stored, err := r.readJournal(dir)
		if err != nil || !journal.Exists(dir) {
			return nil
		}
		earlier = append(earlier, stored)
	}
	return earlier
}

// inheritPositions moves the positions of a source's former name to it, once that source has stopped.
func (r *running) inheritPositions(ctx context.Context, s *source) error {
	former := s.former.Load()
	if former == nil {
		return nil
	}
	if former.running != nil {
		if err := stage.Await(ctx, former.running.removed); err != nil {
			return err
		}
	}
	dir := r.sourceDir(former.Name)
	err := stage.Retry(ctx, s.Env.Health, "taking over positions", func() error {
		return s.InheritPositions(former.parts, former.Name, dir)
	})
	if err != nil {
		return err
	}
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	s.former.Store(nil)
	r.updateManifest(r.topology())
	if err := flow.DeletePositions(former.parts, former.Name, dir); err != nil {
		s.Env.Log.Debug("the positions of the former name stay", "error", err)
	}
	r.updateManifest(r.topology()) // which forgets the former name
	s.Env.Log.Info("the source goes on where it was under its former name", "former_name", former.Name)
	close(s.positionsReady)
	return nil
}
