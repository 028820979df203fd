package avro

import (
	"bufio"
	"context"
	"crypto/tls"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net"

	"github.com/sluice-stream/sluice/connectors/internal/relay"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/flumeevent"
)

//go:embed source.toml
var sourceSample string

// Source is the source of type "avro".
var Source = pipeline.DefineSource[source]("avro", sourceSample)

type source struct {
	relay.Server
	compression

	inner *tls.Config // TLS that lies inside the compression, so that the listener cannot add it
}

func (s *source) Check(env pipeline.Env) (err error) {
	mistake := s.check(s.TLS != nil)
	if s.outside() {
		s.inner, err = s.TLS.Config()
		s.TLS = nil
	}
	return errors.Join(mistake, err, s.Server.Check(env))
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	return s.Accept(ctx, func(conn net.Conn, request *relay.Request) error {
		return serveConn(ctx, in, request, s.layer(conn, func(conn net.Conn) net.Conn {
			if s.inner == nil {
				return conn
			}
			return tls.Server(conn, s.inner)
		}))
	})
}

// serveConn answers a connection's calls in order.
func serveConn(ctx context.Context, in pipeline.Intake, request *relay.Request, conn net.Conn) error {
	reader := bufio.NewReader(conn)
	var answer []byte
	for handshakeDone := false; ; handshakeDone = true {
		request.Reset()
		serial, err := readFrame(reader, request.Fill)
		if err != nil {
			return err
		}
		d := &decoder{rest: request.Data}
		answer = startFrame(answer)
		if !handshakeDone {
			answer = answerHandshake(answer, d)
		}
		eventsMeta := d.meta(metaEvents)
		name := string(d.bytes())

		isPing := name == "" && request.Refused == relay.Stored
		if isPing && d.err != nil {
			return d.err
		}
		if !isPing {
			verdict, err := request.Store(ctx, in, func(b *pipeline.Batch) error { return decodeCall(b, d, name, eventsMeta) })
			if err != nil {
				return err
			}
			request.Count(name, verdict)
			answer = appendVerdict(answer, verdict)
		}
		if err := writeFrame(conn, serial, answer); err != nil {
			return err
		}
	}
}

// answerHandshake accepts any client, since the two calls have never changed.
func answerHandshake(answer []byte, d *decoder) []byte {
	d.fixed(int64(len(protocolHash)))
	if d.present() {
		d.bytes()
	}
	guess := d.fixed(int64(len(protocolHash)))
	if d.present() {
		d.meta("")
	}
	if string(guess) == string(protocolHash[:]) {
		answer = binary.AppendVarint(answer, matchBoth)
		answer = appendPresent(answer, false) // no protocol
		answer = appendPresent(answer, false) // and no hash
	} else {
		answer = binary.AppendVarint(answer, matchClient)
		answer = appendPresent(answer, true)
		answer = appendBytes(answer, protocol)
		answer = appendPresent(answer, true)
		answer = append(answer, protocolHash[:]...)
	}
	answer = appendPresent(answer, true)
	return appendMeta(answer, metaSluice, nil)
}

func decodeCall(b *pipeline.Batch, d *decoder, name string, eventsMeta []byte) error {
	event := func() {
		e, rest, err := flumeevent.Cut(d.rest)
		d.rest = rest
		if err != nil {
			d.fail(err)
			return
		}
		e.AddTo(b)
		if b.Len() > relay.MaxEvents {
			d.fail(pipeline.ErrTooLarge)
		}
	}
	switch name {
	case "append":
		event()
	case "appendBatch":
		d.items(event)
	default:
		return fmt.Errorf("not Flume's Avro RPC: there is no call %.40q", name)
	}
	if d.err != nil || eventsMeta == nil {
		return d.err
	} else if len(eventsMeta) != eventMetaSize*b.Len() {
		return errMalformed
	}
	for e := range b.All() {
		entry := eventsMeta[eventMetaSize*e.Index():]
		e.SetID(pipeline.ID(entry))
		if entry[eventMetaSize-1] == 1 {
			e.SetBody(nil)
		}
	}
	return nil
}

func appendVerdict(answer []byte, verdict relay.Verdict) []byte {
	meta := ""
	status := int64(statusFailed)
	switch verdict {
	case relay.Stored:
		status = statusOK
	case relay.TooLarge:
		meta = metaTooLarge
	default:
	}
	const noError = 0
	answer = appendMeta(answer, meta, nil)
	answer = append(answer, noError)
	return binary.AppendVarint(answer, status)
}
