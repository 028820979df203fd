package jms

import (
	"bytes"
	"errors"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
)

var errAnonymous = errors.New("the broker sent a message without a usable message-id or ack header")

// converter makes events of messages.
type converter struct {
	origin  pipeline.ID
	empty   *atomic.Int64
	scratch []byte
}

// ackID returns what a message is acknowledged by.
func ackID(message *frame) ([]byte, error) {
	ack := message.get("ack")
	if len(ack) == 0 || bytes.IndexByte(ack, 0) >= 0 || message.get("message-id") == nil {
		return nil, errAnonymous
	}
	return ack, nil
}

// add appends a message's event to b.
func (c *converter) add(b *pipeline.Batch, message *frame) pipeline.Event {
	e := b.Add(message.body)
	e.SetID(c.id(message))
	for _, field := range message.fields {
		if isContent(field) && e.Header(string(field.name)) == nil {
			e.SetHeader(string(field.name), field.value)
		}
	}
	if len(message.body) == 0 {
		c.empty.Add(1)
	}
	return e
}

// id adds to the message id what tells apart a message's copies in several queues, and the
// messages of brokers that merely number them.
func (c *converter) id(message *frame) pipeline.ID {
	c.scratch = append(c.scratch[:0], c.origin[:]...)
	for _, name := range [...]string{"message-id", "destination", "timestamp"} {
		c.scratch = appendEscaped(c.scratch, message.get(name))
		c.scratch = append(c.scratch, '\n')
	}
	if len(message.get("message-id")) == 0 { // a property of that name has taken its place
		c.scratch = append(c.scratch, message.get("ack")...)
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
