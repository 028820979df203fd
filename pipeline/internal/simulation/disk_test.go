package simulation

import (
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// copyFor is an event on its way to one destination. An empty destination stands for all of them.
type copyFor struct {
	event       *event
	destination string
}

// disk is what the data directory and the sinks' unfinished files hold.
type disk struct {
	letters map[copyFor]bool
	// queued gives the channel in which each copy waits.
	queued map[copyFor]string
	// committed holds the copies that are committed to a sink's unfinished file.
	committed map[copyFor]bool
}

func (d disk) has(c copyFor) bool { return d.hasLetter(c) || d.queued[c] != "" || d.committed[c] }

func (d disk) hasLetter(c copyFor) bool { return d.letters[c] || d.letters[copyFor{event: c.event}] }

// readDisk reads the dead letters and the channels, as the commands do. The agent must be at rest.
func (s *simulation) readDisk() disk {
	stored := s.storage()
	d := disk{letters: map[copyFor]bool{}, queued: map[copyFor]string{}, committed: map[copyFor]bool{}}
	for _, o := range s.outputs {
		if o.finished {
			continue
		}
		for _, e := range o.kept() {
			d.committed[copyFor{e, o.destination}] = true
		}
	}

	s.must(stored.DeadLetters(admin.DeadLetterQuery{}, func(letter admin.DeadLetter) error {
		c := copyFor{event: s.recordOf(letter.Event)}
		kind, name, _ := strings.Cut(letter.Stage, " ")
		if kind == "channel" || kind == "sink" {
			c.destination = owner(name)
		}
		c.event.deadLettered = true
		d.letters[c] = true
		return nil
	}))

	for channel := range s.channelNames() {
		_, err := stored.Inspect(channel, func(e pipeline.Event) error {
			d.queued[copyFor{s.recordOf(e), owner(channel)}] = channel
			return nil
		})
		if _, hasNoFiles := errors.AsType[*admin.ConfigError](err); !hasNoFiles {
			s.must(err)
		}
	}
	return d
}

// storage returns the commands' view of the agent's data. Reading the config is slow, so it is kept until that changes.
func (s *simulation) storage() *admin.Agent {
	if s.stored == nil {
		var err error
		s.stored, err = admin.LoadStorage(s.configFile(), agent.Options{Components: s.process.definitions()})
		s.must(err)
	}
	return s.stored
}

// channelNames returns the name of every channel that there has been.
func (w *world) channelNames() map[string]bool {
	names := map[string]bool{}
	for _, t := range w.configs {
		for _, d := range t.destinations {
			names[d.channel] = true
		}
	}
	return names
}
