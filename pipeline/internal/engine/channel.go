package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// savedMemoryDir is where a stop saves a memory channel, within the channel's directory.
const savedMemoryDir = "memory"

// channel is an open channel, and after that what it held when it closed.
type channel struct {
	*stage.Channel
	fingerprint string
	journals    []string    // the directories that it has open
	mustSave    atomic.Bool // it may hold events that no source will read again

	closeMu sync.Mutex // keeps its files from being checked while it closes
	final   atomic.Pointer[transaction.Backlog]
}

// journalsOf returns the directories in which a channel keeps events, if any.
func (a *Agent) journalsOf(c *config.Channel) []string {
	if stored, ok := c.Probe.(channels.Stored); ok {
		return stored.Journals(a.dirOf(&c.Component))
	}
	return nil
}

func (r *running) openChannel(ctx context.Context, c *config.Channel) (*channel, error) {
	journals := r.journalsOf(c)
	if i := slices.IndexFunc(journals, r.isOpen); i >= 0 {
		return nil, fmt.Errorf("%s: another channel, or an earlier one of this name, still uses %s", c, journals[i])
	}
	st := r.newStage(&c.Component)
	value, err := st.Start(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	open := r.wrapChannel(st, value.(transaction.Channel), journals)
	open.fingerprint = c.Fingerprint
	return open, nil
}

// openJournal opens the events in a directory that the channel c no longer puts into.
func (r *running) openJournal(ctx context.Context, dir string, c *config.Channel) (*channel, error) {
	st := r.newStage(&c.Component)
	value := channels.FileAt(dir)
	if err := value.(pipeline.Opener).Open(ctx, st.Env); err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	return r.wrapChannel(st, value, []string{dir}), nil
}

func (r *running) wrapChannel(st *stage.Stage, value transaction.Channel, journals []string) *channel {
	open := &channel{Channel: stage.NewChannel(st, value), journals: journals}
	if !open.Traits().Shared {
		st.Opening.Store(int64(open.Backlog().Events))
	}
	for _, dir := range journals {
		r.openDirs.Store(dir, true)
	}
	return open
}

// isOpen reports whether some channel has a directory open.
func (r *running) isOpen(dir string) bool {
	_, open := r.openDirs.Load(dir)
	return open
}

// releaseDirs says that a channel that has closed is done with its directories.
func (r *running) releaseDirs(c *channel) {
	for _, dir := range c.journals {
		r.openDirs.Delete(dir)
	}
}

func (c *channel) backlog() transaction.Backlog {
	if final := c.final.Load(); final != nil {
		return *final
	}
	return c.Backlog()
}

// setFinal fixes what backlog returns. It publishes a copy, since readers take no lock.
func (c *channel) setFinal(left transaction.Backlog) { c.final.Store(&left) }

// overfill lets the channel take what its sources still hold, however full it is.
func (c *channel) overfill() {
	if resizable, ok := c.Channel.Channel.(channels.Resizable); ok {
		resizable.Overfill()
	}
}

// verify checks that the channel's files are still there.
func (c *channel) verify() {
	c.closeMu.Lock()
	defer c.closeMu.Unlock()
	if stored, ok := c.Channel.Channel.(channels.Stored); ok && c.final.Load() == nil {
		c.Env.Health.Report("checking its files", stored.Verify())
	}
}

// closeChannel closes a channel. What would be gone with it is saved for the channel called owner, unless its
// sources will read that again.
func (r *running) closeChannel(c *channel, owner string) (err error) {
	c.closeMu.Lock()
	defer c.closeMu.Unlock()
	traits := c.Traits()
	left := c.Backlog()
	c.setFinal(left)
	switch {
	case left.Events == 0 || traits.Shared:
	case traits.KeptOnClose:
		c.Env.Log.Info("events stay queued for the next run", "events", left.Events)
	case c.mustSave.Load():
		err = c.save(filepath.Join(r.channelsDir(), owner, savedMemoryDir))
	default:
		c.Env.Log.Info("undelivered events will be read again in the next run", "events", left.Events)
	}
	err = errors.Join(err, c.Close(c.Channel.Channel))
	if traits.KeptOnClose && !traits.Shared {
		c.setFinal(c.Backlog())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Component, err)
	}
	return nil
}

// save writes the channel's events to a journal, and counts those that it cannot as lost.
func (c *channel) save(dir string) error {
	saved := c.Backlog()
	err := channels.SaveTo(dir, c.Channel.Channel, c.Env.Log)
	unsaved := c.Backlog().Size
	saved.Size = saved.Minus(unsaved)
	saved.Lost += int64(unsaved.Events)
	c.setFinal(saved)
	if err != nil {
		return fmt.Errorf("%d undelivered events could not be saved: %w", unsaved.Events, err)
	}
	c.Env.Log.Info("undelivered events are saved for the next run", "events", saved.Events, "dir", dir)
	return nil
}
