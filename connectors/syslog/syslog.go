// Package syslog receives RFC 3164 and RFC 5424 messages over TCP, TLS or UDP.
package syslog

import (
	"context"
	_ "embed"
	"errors"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"
	_ "time/tzdata" // zones must work in a container that has only the binary

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "syslog".
var Source = pipeline.DefineSource[source]("syslog", sample)

type source struct {
	listen.Streams
	Protocol       string         `toml:"protocol" default:"tcp" enum:"tcp,udp"`
	KeepFields     []string       `toml:"keep_fields" enum:"all,priority,version,timestamp,hostname"`
	PeerHeader     string         `toml:"peer_header"`
	PriorityHeader string         `toml:"priority_header"`
	VersionHeader  string         `toml:"version_header"`
	TimeZone       string         `toml:"time_zone" default:"local"`
	MaxEventSize   pipeline.Bytes `toml:"max_event_size" default:"256KiB" min:"1B" max:"128MiB"`

	keep    keep
	zone    *time.Location
	env     pipeline.Env
	invalid *atomic.Int64
}

func (s *source) Check(env pipeline.Env) error {
	s.keep = keepOf(s.KeepFields)
	if s.Protocol == "udp" {
		return errors.Join(s.CheckUDP(env), s.checkZone())
	}
	return errors.Join(s.Config.Check(env), s.checkZone())
}

func (s *source) checkZone() (err error) {
	switch strings.ToLower(s.TimeZone) {
	case "local":
		s.zone = time.Local
	case "utc":
		s.zone = time.UTC
	default:
		if s.zone, err = time.LoadLocation(s.TimeZone); err != nil {
			return pipeline.KeyErrorf("time_zone", `unknown time zone %q; write "UTC", "local" or a name such as "Europe/Paris"`, s.TimeZone)
		}
	}
	return nil
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	s.invalid = env.Metrics.Counter("invalid_messages")
	return nil
}

func (s *source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Socket: listen.SocketName(s.Protocol, s.Listen)}
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	switch {
	case s.env.Drain:
		return nil
	case s.Protocol == "tcp":
		return s.Serve(ctx, s.env, listen.Protocol{
			MaxMessage: maxHeld(int(s.MaxEventSize)),
			Framing:    "syslog",
			Handler:    &handler{s, in},
		})
	}
	events := &builder{source: s}
	limit := int(s.MaxEventSize)
	return listen.Datagrams(ctx, s.env, in, s.Listen, func(b *pipeline.Batch, data []byte, peer netip.Addr) {
		f := frame{text: data}
		if len(data) > limit {
			f = f.tooLong(limit)
		}
		events.add(b, f, peer, time.Now())
	})
}

// handler is one run of the source on TCP.
type handler struct {
	*source
	in pipeline.Intake
}

// Handle sends a connection's messages. How the stream ends matters only to a message that it cuts off.
func (h *handler) Handle(stream *listen.Stream) {
	peer := listen.Peer(stream)
	r := &batcher{stream: stream}
	r.followReload()
	frames := newFramer(r, int(h.MaxEventSize), stream.Unfinished)
	frames.starting = func() {
		stream.StartMessage()
		frames.limit = int(r.events.MaxEventSize)
	}
	_ = frames.each(func(f frame) {
		if f.lost != nil {
			r.in.Lose(1, f.lost.Error())
			return
		}
		if r.batch == nil {
			r.batch = pipeline.NewBatch()
		}
		r.events.add(r.batch, f, peer, r.arrival)
		if r.batch.Full(r.size) {
			r.flush()
		}
	})
	r.flush()
}

// batcher reads a connection, and sends its batch before each read: no message waits for a later one, and a full
// pipeline holds the sender back.
type batcher struct {
	stream  *listen.Stream
	in      pipeline.Intake
	size    pipeline.Size
	events  builder
	batch   *pipeline.Batch
	arrival time.Time
}

func (r *batcher) Read(p []byte) (int, error) {
	r.flush()
	n, err := r.stream.Read(p)
	r.arrival = time.Now()
	r.followReload()
	return n, err
}

// followReload switches to the source that now owns the stream, which a reload changes.
func (r *batcher) followReload() {
	h := r.stream.Handler().(*handler)
	if h.source != r.events.source {
		r.events.source = h.source
		r.in = h.in
		r.size = h.in.BatchSize()
	}
}

func (r *batcher) flush() {
	if r.batch != nil {
		listen.Send(r.in, r.batch)
		r.batch = nil
	}
	r.stream.Unfinished.Sent()
}
