package jms

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

var errAnonymous = errors.New("the broker sent a message without a usable message-id or ack header")

// converter makes events of messages.
type converter struct {
	origin  pipeline.ID
	maxSize pipeline.Bytes
	empty   *atomic.Int64
	scratch []byte
}

// ackID returns what a message is acknowledged by.
func ackID(message *frame) ([]byte, error) {
	ack := message.get("ack")
	if len(ack) == 0 || bytes.IndexByte(ack, 0) >= 0 || len(message.get("message-id")) == 0 {
		return nil, errAnonymous
	}
	return ack, nil
}

// add appends a message's event to b.
func (c *converter) add(b *pipeline.Batch, message *frame) {
	e := b.Add(message.body)
	e.SetID(c.id(message))
	for _, field := range message.fields {
		if isContent(field) && e.Header(string(field.name)) == nil {
			e.SetHeader(string(field.name), field.value)
		}
	}
	switch {
	case message.longBody:
		e.FailCut(fmt.Sprintf("the message is larger than %d bytes, and only those were kept; "+
			"raise the source's max_event_size to accept such messages", c.maxSize))
	case message.longHeaders:
		e.FailCut(fmt.Sprintf("the message has more than %d headers or %d bytes of them, and only those that fit were kept; "+
			"have its sender put such data in the body", pipeline.MaxHeaders, maxHeaderBytes))
	case len(message.body) == 0:
		c.empty.Add(1)
	}
}

// id adds to the message id what tells apart a message's copies in several queues, and the
// messages of brokers that merely number them.
func (c *converter) id(message *frame) pipeline.ID {
	c.scratch = append(c.scratch[:0], c.origin[:]...)
	for _, name := range [...]string{"message-id", "destination", "timestamp"} {
		c.scratch = append(appendEscaped(c.scratch, message.get(name)), '\n')
	}
	return xxh3.Hash128(c.scratch).Bytes()
}

// isContent reports whether a header tells of the message, rather than of its delivery.
func isContent(f field) bool {
	switch string(f.name) {
	case "", "ack", "subscription", "content-length":
		return false
	case "timestamp":
		return string(f.value) != "0" // JMS for "none"
	}
	return true
}
