package admin

import (
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Inspection is what a channel holds on disk.
type Inspection struct {
	pipeline.Size
	// Oldest and Newest are when its first and last events were put.
	Oldest, Newest time.Time
	// Unreadable counts the events that damage has cost, or that a running agent delivered meanwhile.
	Unreadable int
	Bookmarks  []transaction.Bookmark
}

// Inspect reads and verifies all that a channel holds on disk, and shows visit each event until it returns an
// error. It changes nothing, and works while the agent runs.
func (a *Agent) Inspect(channel string, visit func(pipeline.Event) error) (found Inspection, err error) {
	dirs, err := a.engine.ChannelDirs(channel)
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
