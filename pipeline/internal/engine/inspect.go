package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
)

// Inspection is what a channel holds on disk.
type Inspection struct {
	pipeline.Size
	// Oldest and Newest are when its first and last events were put.
	Oldest, Newest time.Time
	// Unreadable counts the events that damage has cost, or that a running agent delivered meanwhile.
	Unreadable int
	Bookmarks  []pipeline.Bookmark
}

// Inspect reads and verifies all that a channel holds on disk, and shows visit each event until it returns an
// error. It changes nothing, and works while the agent runs.
func (a *Agent) Inspect(channel string, visit func(pipeline.Event) error) (found Inspection, err error) {
	dirs, err := a.storedBy(channel)
	if err != nil {
		return found, err
	}
	for _, dir := range dirs {
		j, err := journal.Open(journal.Options{Dir: dir, Log: a.options.Log, ReadOnly: true})
		if err != nil {
			return found, err
		}
		unreadable, err := j.Scan(func(e journal.Entry) error {
			found.Newest = e.Put
			if found.Events == 0 {
				found.Oldest = e.Put
			}
			found.Size = found.Plus(pipeline.Size{Events: 1, Bytes: e.Bytes()})
			return visit(e.Event)
		})
		found.Unreadable = found.Unreadable + int(unreadable.Len())
		found.Bookmarks = append(found.Bookmarks, j.Bookmarks("")...)
		if err = errors.Join(err, j.Close()); err != nil {
			return found, err
		}
	}
	return found, nil
}

// storedBy returns the directories that hold a channel's events, in the order they are taken.
func (a *Agent) storedBy(name string) (dirs []string, err error) {
	m, err := a.readManifest()
	if err != nil {
		return nil, err
	}
	c := channelNamed(a.config(), name)
	for _, j := range a.unusedJournals(a.config(), m) {
		if j.Channel == name && (j.Backlog || c == nil) {
			dirs = append(dirs, j.Dir)
		}
	}
	if c != nil {
		dirs = append(dirs, a.journalsOf(c)...)
	}
	switch {
	case dirs != nil:
		return dirs, nil
	case c != nil:
		return nil, &ConfigError{fmt.Errorf("%s is a %s channel, which keeps nothing on this disk", c, c.Type)}
	}
	return nil, noSuchChannel(a.config(), name)
}

func channelNamed(c *config.Config, name string) *config.Channel {
	return first(c.Channels, func(c *config.Channel) bool { return c.Name == name })
}

func noSuchChannel(c *config.Config, name string) error {
	var names []string
	for _, channel := range c.Channels {
		names = append(names, channel.Name)
	}
	return &ConfigError{fmt.Errorf("%s has no channel %q; %s", c.File, name, config.Suggest(name, names))}
}
