package agent

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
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
	dirs, err := a.journalsOf(channel)
	if err != nil {
		return found, err
	}
	for _, dir := range dirs {
		j, err := journal.Open(journal.Options{Dir: dir, Log: a.options.Log, ReadOnly: true})
		if err != nil {
			return found, err
		}
		unreadable, err := j.Scan(func(e journal.Entry) error {
			if found.Newest = e.Put; found.Events == 0 {
				found.Oldest = e.Put
			}
			found.Size = found.Plus(pipeline.Size{Events: 1, Bytes: e.Bytes()})
			return visit(e.Event)
		})
		found.Unreadable, found.Bookmarks = found.Unreadable+int(unreadable.Len()), append(found.Bookmarks, j.Bookmarks("")...)
		if err = errors.Join(err, j.Close()); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (a *Agent) journalsOf(channel string) ([]string, error) {
	var names []string
	for _, c := range a.config().Channels {
		if names = append(names, c.Name); c.Name != channel {
			continue
		}
		if stored, ok := c.Probe.(channels.Stored); ok {
			return stored.Journals(a.dirOf(&c.Component)), nil
		}
		return nil, &ConfigError{fmt.Errorf("%s is a %s channel, which keeps nothing on this disk", c, c.Type)}
	}
	return nil, &ConfigError{fmt.Errorf("%s has no channel %q; %s", a.config().File, channel, config.Suggest(channel, names))}
}
