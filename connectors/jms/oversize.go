package jms

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// takingWhole is the activity under which health reports on messages that are past the limits.
	takingWhole = "taking messages whole"
	// maxLettered bounds how many such messages are remembered.
	maxLettered = 1 << 16
)

// leaveWithBroker handles a message that is past the limits. Its dead letter holds only a part, so it is never
// acknowledged. A NACK would not do: brokers discard what they have no dead-letter queue for.
func (s *session) leaveWithBroker(b *pipeline.Batch, message *frame) error {
	if id := s.convert.id(message); !s.lettered[id] {
		if len(s.lettered) == maxLettered {
			clear(s.lettered)
		}
		s.lettered[id] = true
		s.convert.add(b, message)
	}
	s.left++
	s.env.Health.Report(takingWhole, fmt.Errorf("messages that are past the source's limits stay with the broker (%d so far), "+
		"and the dead letters say which; raise max_event_size, or remove them there", s.left))

	// Each takes up a place of prefetch. Once a subscription has none left, another takes over the queue.
	if s.conn.classic && s.Queue != "" && s.left%s.Prefetch == 0 {
		return s.conn.write(s.subscribeFrame(s.left / s.Prefetch))
	}
	return nil
}
