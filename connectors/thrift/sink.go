package thrift

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/sluice-stream/sluice/connectors/internal/relay"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sink.toml
var sinkSample string

// Sink is the sink of type "thrift".
var Sink = pipeline.DefineSink[sink]("thrift", sinkSample)

type sink struct {
	relay.Client
	dialect
}

func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	return s.Send(ctx, b, func(conn net.Conn) (relay.Caller, error) {
		return &caller{dialect: s.dialect, conn: s.Secure(conn)}, nil
	})
}

type caller struct {
	dialect
	conn   io.ReadWriter
	sluice bool // known from the first answer on
	serial int32
	buffer bytes.Buffer
}

func (c *caller) ReachesSluice() bool { return c.sluice }

func (c *caller) Call(b *pipeline.Batch, from, to int) (relay.Verdict, error) {
	c.serial++
	err := c.send(c.conn, &c.buffer, "appendBatch", thrift.CALL, c.serial, func(w writer) {
		_ = w.field(argEvents, thrift.LIST).WriteListBegin(inMemory, thrift.STRUCT, to-from)
		for i := from; i < to; i++ {
			w.record(func() { encodeEvent(w, b.At(i)) })
		}
	})
	if err != nil {
		return relay.Failed, err
	}
	size, err := frameSize(c.conn)
	if err == nil && size > relay.MaxAnswerBytes {
		err = errMalformed
	}
	c.buffer.Reset()
	if err == nil {
		_, err = io.CopyN(&c.buffer, c.conn, int64(size))
	}
	if err != nil {
		return relay.Failed, err
	}
	return c.decodeAnswer(c.over(&c.buffer))
}

func encodeEvent(w writer, e pipeline.Event) {
	_ = w.field(eventHeaders, thrift.MAP).WriteMapBegin(inMemory, thrift.STRING, thrift.STRING, e.HeaderCount())
	for name, value := range e.Headers() {
		w.bytes(name)
		w.bytes(value)
	}
	id := e.ID()
	w.field(eventBody, thrift.STRING).bytes(e.Body())
	w.field(eventID, thrift.STRING).bytes(id[:])
	if e.Body() == nil {
		w.field(eventNoBody, thrift.BOOL).flag(true)
	}
}

func (c *caller) decodeAnswer(p thrift.TProtocol) (relay.Verdict, error) {
	_, kind, serial, err := p.ReadMessageBegin(inMemory)
	if err != nil || kind != thrift.REPLY || serial != c.serial {
		return relay.Failed, errors.New("the answer is not that of Flume's Thrift RPC in the " + c.Protocol + " protocol")
	}
	status := int32(statusFailed)
	tooLarge := false
	err = readRecord(p, func(f field) (err error) {
		switch f {
		case field{resultStatus, thrift.I32}:
			status, err = p.ReadI32(inMemory)
		case field{resultTooLarge, thrift.BOOL}:
			c.sluice = true
			tooLarge, err = p.ReadBool(inMemory)
		default:
			err = errUnknown
		}
		return err
	})
	switch {
	case err != nil: // the library's error may quote the answer
		return relay.Failed, fmt.Errorf("read the answer: %s", pipeline.Private(err.Error()))
	case status == statusOK:
		return relay.Stored, nil
	case tooLarge:
		return relay.TooLarge, nil
	}
	return relay.Failed, nil
}
