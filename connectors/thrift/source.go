package thrift

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/sluice-stream/sluice/connectors/internal/relay"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

//go:embed source.toml
var sourceSample string

// Source is the source of type "thrift".
var Source = pipeline.DefineSource[source]("thrift", sourceSample)

type source struct {
	relay.Server
	dialect
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	return s.Accept(ctx, func(conn net.Conn, request *relay.Request) error {
		reader := bufio.NewReader(conn)
		answer := new(bytes.Buffer)
		for {
			request.Reset()
			size, err := frameSize(reader)
			if err == nil {
				err = request.Fill(reader, size)
			}
			if err == nil {
				err = s.answer(ctx, in, request, conn, answer)
			}
			if err != nil {
				return err
			}
		}
	})
}

func (s *source) answer(ctx context.Context, in pipeline.Intake, request *relay.Request, conn net.Conn, buffer *bytes.Buffer) error {
	p := s.over(bytes.NewBuffer(request.Data))
	name, _, serial, err := p.ReadMessageBegin(inMemory)
	if err != nil || name != "append" && name != "appendBatch" {
		return fmt.Errorf("not a call of Flume's Thrift RPC in the %s protocol", s.Protocol)
	}
	verdict, err := request.Store(ctx, in, func(b *pipeline.Batch) error { return decodeCall(b, p) })
	if err != nil {
		return err
	}
	request.Count(name, verdict)
	return s.send(conn, buffer, name, thrift.REPLY, serial, func(w writer) {
		status := int32(statusFailed)
		if verdict == relay.Stored {
			status = statusOK
		}
		_ = w.field(resultStatus, thrift.I32).WriteI32(inMemory, status)
		w.field(resultTooLarge, thrift.BOOL).flag(verdict == relay.TooLarge)
	})
}

func decodeCall(b *pipeline.Batch, p thrift.TProtocol) error {
	found := false
	err := readRecord(p, func(f field) error {
		switch f {
		case field{argEvents, thrift.STRUCT}:
			found = true
			return decodeEvents(b, p, 1)
		case field{argEvents, thrift.LIST}:
			kind, n, err := p.ReadListBegin(inMemory)
			if found = kind == thrift.STRUCT; err != nil || !found {
				return errMalformed
			}
			return decodeEvents(b, p, n)
		}
		return errUnknown
	})
	if !found || err != nil && !errors.Is(err, pipeline.ErrTooLarge) {
		return errMalformed // the library's own error may quote the request
	}
	return err
}

func decodeEvents(b *pipeline.Batch, p thrift.TProtocol, n int) (err error) {
	if b.Len()+n > relay.MaxEvents {
		return pipeline.ErrTooLarge
	}
	for ; n > 0 && err == nil; n-- {
		e := b.Add([]byte{})
		headers := flumeevent.HeaderSetter{Event: e}
		err = readRecord(p, func(f field) error { return decodeField(e, &headers, p, f) })
		headers.Finish()
	}
	return err
}

func decodeField(e pipeline.Event, headers *flumeevent.HeaderSetter, p thrift.TProtocol, f field) error {
	switch f {
	case field{eventHeaders, thrift.MAP}:
		key, value, n, err := p.ReadMapBegin(inMemory)
		if n > 0 && (key != thrift.STRING || value != thrift.STRING) {
			return errMalformed
		}
		for ; n > 0 && err == nil; n-- {
			name, nameErr := p.ReadString(inMemory)
			value, valueErr := p.ReadBinary(inMemory)
			headers.Set(name, value)
			err = errors.Join(nameErr, valueErr)
		}
		return err
	case field{eventBody, thrift.STRING}:
		body, err := p.ReadBinary(inMemory)
		if len(body) > 0 {
			e.SetBody(body)
		}
		return err
	case field{eventID, thrift.STRING}:
		id, err := p.ReadBinary(inMemory)
		if len(id) != len(pipeline.ID{}) {
			return errMalformed
		}
		e.SetID(pipeline.ID(id))
		return err
	case field{eventNoBody, thrift.BOOL}:
		missing, err := p.ReadBool(inMemory)
		if missing {
			e.SetBody(nil)
		}
		return err
	}
	return errUnknown
}
