package jms

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// wholeMessagesActivity is the activity under which health reports on messages that cannot be read whole.
	wholeMessagesActivity = "taking messages whole"
	// maxDeadLettered bounds how many such messages are remembered.
	maxDeadLettered = 1 << 16
)

// whyIncomplete says why a frame may hold less than its message, or returns "".
func (s *session) whyIncomplete(message *frame) string {
	switch {
	case message.longBody:
		return fmt.Sprintf("the message is larger than %d bytes, and only those were kept; "+
			"raise the source's max_event_size to accept such messages", s.MaxEventSize)
	case message.longHeaders:
		return fmt.Sprintf("the message has more than %d headers or %d bytes of them, and only those that fit were kept; "+
			"have its sender put such data in the body", pipeline.MaxHeaders, maxHeaderBytes)
	case s.conn.classic && !s.AcceptEmpty && len(message.body) == 0 && string(message.get("content-length")) != "0":
		return "the message came with no body, as ActiveMQ sends Map, Object and Stream messages over STOMP; " +
			"have its sender use text or bytes, or set the source's accept_empty if it really is empty"
	}
	return ""
}

// leaveWithBroker handles a message that was not read whole. Its dead letter holds only a part, so it is never
// acknowledged. A NACK would not do: brokers discard what they have no dead-letter queue for.
func (s *session) leaveWithBroker(b *pipeline.Batch, message *frame, reason string) error {
	if id := s.convert.id(message); !s.deadLettered[id] {
		if len(s.deadLettered) == maxDeadLettered {
			clear(s.deadLettered)
		}
		s.deadLettered[id] = true
		s.convert.add(b, message).FailCut(reason)
	}
	s.left++
	s.env.Health.Report(wholeMessagesActivity, fmt.Errorf("messages that cannot be read whole stay with the broker (%d so far), "+
		"and the dead letters say which and why", s.left))

	// Each takes up a place of prefetch. Once a subscription has none left, another takes over the queue.
	if s.conn.classic && s.Queue != "" && s.left%s.Prefetch == 0 {
		return s.conn.write(s.subscribeFrame(s.conn, s.left/s.Prefetch))
	}
	return nil
}
