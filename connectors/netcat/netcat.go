// Package netcat receives lines over TCP, TLS or UDP.
package netcat

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "netcat".
var Source = pipeline.DefineSource[source]("netcat", sample)

var unlimited = pipeline.Size{Events: math.MaxInt, Bytes: math.MaxInt64}

type source struct {
	listen.Streams
	Protocol        string         `toml:"protocol" default:"tcp" enum:"tcp,udp"`
	AckEveryEvent   bool           `toml:"ack_every_event" default:"true"`
	FirstReplyDelay time.Duration  `toml:"first_reply_delay" default:"500ms" min:"0s"`
	PeerHeader      string         `toml:"peer_header"`
	MaxEventSize    pipeline.Bytes `toml:"max_event_size" default:"1MiB" min:"1B" max:"128MiB"`
	MaxLineLength   int            `toml:"max_line_length" min:"0"`
	Keep            []string       `toml:"keep" enum:"empty_lines,cr,bom"`
	Encoding        lines.Encoding `toml:"encoding"`

	env pipeline.Env
}

func (s *source) Check(env pipeline.Env) error {
	if s.Protocol == "udp" {
		return s.CheckUDP(env)
	}
	return s.Config.Check(env)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (s *source) Traits() pipeline.SourceTraits {
	traits := pipeline.SourceTraits{Socket: listen.SocketName(s.Protocol, s.Listen)}
	if s.Protocol == "tcp" && s.AckEveryEvent {
		traits.Recovery = pipeline.Resent
	}
	return traits
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	switch {
	case s.env.Drain:
		return nil
	case s.Protocol == "udp":
		return listen.Datagrams(ctx, s.env, in, s.Listen, s.datagramAdder())
	}
	deadlines, release := newDeadlines(ctx)
	defer release()
	return s.Serve(ctx, s.env, listen.Protocol{
		Replies:    s.AckEveryEvent,
		MaxMessage: s.maxHeld(),
		Framing:    s.framing(),
		Handler:    &handler{s, in, deadlines},
	})
}

// framing names how lines end. All encodings that use ASCII's line feed share one name, so that a connection survives a
// reload from one of them to another.
func (s *source) framing() string {
	if s.Encoding.LastLineEnd([]byte("\n")) > 0 {
		return "netcat"
	}
	return fmt.Sprint("netcat ", s.Encoding)
}

// unit returns the size of the encoding's code units, which is that of a line feed.
func (s *source) unit() int { return 2 - int(s.Encoding.Align(1)) }

// maxKept returns the most bytes of a line that are kept, before decoding.
func (s *source) maxKept() int { return int(s.MaxEventSize) * s.unit() }

// maxHeld returns the length past which an unfinished line is too long, whatever it turns out to hold.
func (s *source) maxHeld() int {
	const markAndCarriageReturn = 4
	return s.maxKept() + markAndCarriageReturn
}

// datagramAdder treats each datagram as a stream of its own.
func (s *source) datagramAdder() listen.AddDatagram {
	var address []byte
	splitter := s.newSplitter()
	if s.PeerHeader != "" {
		splitter.Added = func(e pipeline.Event, _ int64) {
			e.SetHeader(s.PeerHeader, address)
			s.checkLength(e)
		}
	}
	return func(b *pipeline.Batch, data []byte, peer netip.Addr) {
		address = peer.AppendTo(address[:0])
		splitter.Reset(0)
		splitter.Split(b, data, unlimited)
		splitter.Finish(b)
	}
}

func (s *source) newSplitter() *lines.Splitter {
	splitter := lines.Text{Config: lines.Config{MaxEventSize: s.MaxEventSize}, Keep: s.Keep, Encoding: s.Encoding}.NewSplitter(0)
	if s.MaxLineLength > 0 {
		splitter.Added = func(e pipeline.Event, _ int64) { s.checkLength(e) }
	}
	return splitter
}

func (s *source) checkLength(e pipeline.Event) {
	if body := e.Body(); s.MaxLineLength > 0 && len(body) >= s.MaxLineLength && utf8.RuneCount(body) >= s.MaxLineLength {
		e.Fail("the line has more characters than the source's max_line_length allows")
	}
}

func (s *source) tooLong() reply {
	if s.MaxLineLength == 0 {
		return tooLong
	}
	return reply(fmt.Sprintf("%s (%d chars, including newline)\n", strings.TrimSpace(string(tooLong)), s.MaxLineLength))
}

func (s *source) newBatch(peer []byte) *pipeline.Batch {
	b := pipeline.NewBatch()
	if s.PeerHeader != "" {
		b.Share(s.PeerHeader, peer)
	}
	return b
}
