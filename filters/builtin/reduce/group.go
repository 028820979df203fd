package reduce

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// group is the state of one key, for the time of one step. It has timers to fold its parts, and one for
// the deadline of its open row.
type group struct {
	run      *state.Run
	layout   *layout
	id       groupID
	maxBytes int64
}

// add stores an event's part.
func (g group) add(part summary) error {
	start, _ := g.layout.period(part)
	key := appendOrdered(g.key(partKind), start)
	if g.layout.bucket() == 0 {
		sequence, err := g.run.Add(sequenceKey, 1, 0)
		if err != nil {
			return err
		}
		key = appendOrdered(key, sequence)
	}

	earlier, found, err := g.load(key)
	if err != nil {
		return err
	}
	if found {
		part = earlier.with(part, g.layout.Columns)
	}
	if part.size() > g.maxBytes {
		return fmt.Errorf("its values take %d bytes, which is more than max_bytes; raise that, or take less of the event", part.size())
	}
	if err := g.run.Put(key, part.encode(), 0); err != nil {
		return err
	}
	foldAt := g.layout.foldTime(part)
	if err := g.foldAt(foldAt); err != nil {
		return err
	}
	if deadline, _ := g.layout.deadline(part); deadline > foldAt {
		return g.extendHorizon(nextSecond(deadline))
	}
	return nil
}

// foldAt sets one of the timers that fold the group's parts.
func (g group) foldAt(at int64) error {
	return g.run.SetTimer(appendOrdered(g.key(partKind), at), at, false)
}

// extendHorizon makes sure that some timer is set for a deadline, or later.
func (g group) extendHorizon(deadline int64) error {
	if err := raise(g.run, horizonKey, deadline); err != nil {
		return err
	}
	return g.run.SetTimer(horizonKey, timeAt(g.run, horizonKey), false)
}

func (g group) load(key []byte) (_ summary, found bool, err error) {
	data, found := g.run.Get(key)
	if !found {
		return summary{}, false, nil
	}
	s, err := decodeSummary(data, len(g.layout.Columns))
	return s, true, err
}
