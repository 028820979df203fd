package avro

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/sluice-stream/sluice/connectors/internal/relay"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

//go:embed sink.toml
var sinkSample string

// Sink is the sink of type "avro".
var Sink = pipeline.DefineSink[sink]("avro", sinkSample)

type sink struct {
	relay.Client
	compression
}

func (s *sink) Check(env pipeline.Env) error {
	return errors.Join(s.Client.Check(env), s.check(s.TLS != nil))
}

func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	return s.Send(ctx, b, func(conn net.Conn) (relay.Caller, error) {
		conn = s.layer(conn, s.Secure)
		c := &caller{to: conn, from: bufio.NewReader(conn)}
		return c, c.handshake()
	})
}

type caller struct {
	to     io.Writer
	from   io.Reader
	sluice bool

	serial            uint32
	frame, eventsMeta []byte
	answer            bytes.Buffer
}

func (c *caller) ReachesSluice() bool { return c.sluice }

// handshake opens the connection with a ping: a call with no name. It sends the protocol's text at once, so that no
// server needs to ask for it.
func (c *caller) handshake() error {
	frame := startFrame(c.frame)
	frame = append(frame, protocolHash[:]...) // the client's
	frame = appendPresent(frame, true)
	frame = appendBytes(frame, protocol)
	frame = append(frame, protocolHash[:]...) // the one that the server is expected to have
	const (
		noMeta = 0
		noName = 0
	)
	d, err := c.exchange(append(frame, noMeta, noMeta, noName))
	if err != nil {
		return err
	}
	match := d.long()
	if d.present() {
		d.bytes()
	}
	if d.present() {
		d.fixed(int64(len(protocolHash)))
	}
	c.sluice = d.present() && d.meta(metaSluice) != nil
	if match != matchBoth && match != matchClient {
		return errors.New("the other end does not know Flume's protocol")
	}
	return d.err
}

func (c *caller) Call(b *pipeline.Batch, from, to int) (relay.Verdict, error) {
	meta := ""
	c.eventsMeta = c.eventsMeta[:0]
	if c.sluice {
		meta = metaEvents
		for i := from; i < to; i++ {
			id := b.At(i).ID()
			c.eventsMeta = append(c.eventsMeta, id[:]...)
			c.eventsMeta = append(c.eventsMeta, 0)
			if b.At(i).Body() == nil {
				c.eventsMeta[len(c.eventsMeta)-1] = 1
			}
		}
	}
	frame := startFrame(c.frame)
	frame = appendMeta(frame, meta, c.eventsMeta)
	frame = appendBytes(frame, "appendBatch")
	frame = binary.AppendVarint(frame, int64(to-from))
	for i := from; i < to; i++ {
		frame = flumeevent.Append(frame, b.At(i), nil)
	}
	d, err := c.exchange(append(frame, 0))
	if err != nil {
		return relay.Failed, err
	}

	tooLarge := d.meta(metaTooLarge) != nil
	if isError := d.present(); isError {
		d.long()
		message := fmt.Sprintf("%.200q", d.bytes())
		return relay.Failed, fmt.Errorf("the other end failed: %s", pipeline.Private(message))
	}
	switch status := d.long(); {
	case status == statusOK:
		return relay.Stored, d.err
	case tooLarge:
		return relay.TooLarge, d.err
	}
	return relay.Failed, d.err
}

func (c *caller) exchange(frame []byte) (*decoder, error) {
	c.frame = frame
	c.serial++
	if err := writeFrame(c.to, c.serial, frame); err != nil {
		return nil, err
	}
	c.answer.Reset()
	serial, err := readFrame(c.from, func(from io.Reader, n uint32) error {
		if int64(c.answer.Len())+int64(n) > relay.MaxAnswerBytes {
			return errMalformed
		}
		_, err := io.CopyN(&c.answer, from, int64(n))
		return err
	})
	if err == nil && serial != c.serial {
		err = errMalformed
	}
	return &decoder{rest: c.answer.Bytes()}, err
}
