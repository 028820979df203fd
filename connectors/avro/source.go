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

	"github.com/sluice-stream/sluice/connectors/internal/flumeevent"
	"github.com/sluice-stream/sluice/connectors/internal/relay"
	"github.com/sluice-stream/sluice/pipeline"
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
		return converse(ctx, in, request, s.layer(conn, func(conn net.Conn) net.Conn {
			if s.inner == nil {
				return conn
			}
			return tls.Server(conn, s.inner)
		}))
	})
}

// converse answers a connection's calls in order.
func converse(ctx context.Context, in pipeline.Intake, request *relay.Request, conn net.Conn) error {
	reader := bufio.NewReader(conn)
	var answer []byte
	for greeted := false; ; greeted = true {
		request.Reset()
		serial, err := readFrame(reader, request.Fill)
		if err != nil {
			return err
		}
		d := &decoder{rest: request.Data}
		answer = startFrame(answer)
		if !greeted {
			answer = answerHandshake(answer, d)
		}
		notes := d.meta(metaEvents)
		name := string(d.bytes())

		if isPing := name == "" && request.Refused == relay.Stored; isPing && d.err != nil {
			return d.err
		} else if !isPing {
			verdict, err := request.Store(ctx, in, func(b *pipeline.Batch) error { return decodeCall(b, d, name, notes) })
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
		answer = append(binary.AppendVarint(answer, matchBoth), 0, 0)
	} else {
		answer = appendBytes(binary.AppendVarint(binary.AppendVarint(answer, matchClient), 1), protocol)
		answer = append(binary.AppendVarint(answer, 1), protocolHash[:]...)
	}
	return appendMeta(binary.AppendVarint(answer, 1), metaSluice, nil)
}

func decodeCall(b *pipeline.Batch, d *decoder, name string, notes []byte) error {
	event := func() {
		e, rest, err := flumeevent.Cut(d.rest)
		d.rest = rest
		if err != nil {
			d.fail(err)
		} else if e.AddTo(b); b.Len() > relay.MaxEvents {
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
	if d.err != nil || notes == nil {
		return d.err
	} else if len(notes) != eventNote*b.Len() {
		return errMalformed
	}
	for e := range b.All() {
		note := notes[eventNote*e.Index():]
		e.SetID(pipeline.ID(note))
		if note[eventNote-1] == 1 {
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
	return binary.AppendVarint(append(appendMeta(answer, meta, nil), noError), status)
}
