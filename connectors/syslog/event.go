package syslog

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// keep is the fields that stay at the start of the body.
type keep struct{ priority, version, timestamp, hostname bool }

func keepOf(fields []string) keep {
	has := func(field string) bool { return slices.Contains(fields, field) || slices.Contains(fields, "all") }
	return keep{has("priority"), has("version"), has("timestamp"), has("hostname")}
}

// builder makes events of frames. One goroutine uses it.
type builder struct {
	*source
	scratch []byte
}

// add adds the frame's event to b, unless the frame is blank. It arrived from peer at now.
func (u *builder) add(b *pipeline.Batch, f frame, peer netip.Addr, now time.Time) {
	if f.fault != "" {
		e := b.Add(f.text)
		u.setPeer(e, peer)
		e.FailCut(f.fault)
		return
	}
	text := bytes.TrimRight(format.TrimBOM(f.text), "\r\n\x00")
	if len(text) == 0 {
		return
	}
	m := parse(text, now.In(u.zone))
	if m.valid {
		text = u.body(m)
	}
	e := b.Add(text)
	u.setNumber(e, "Facility", int64(max(m.priority, 0)/8))
	u.setNumber(e, "Severity", int64(max(m.priority, 0)%8))
	if m.priority >= 0 {
		e.SetHeader(cmp.Or(u.PriorityHeader, "priority"), m.priorityText)
	}
	if m.valid && !m.time.IsZero() {
		now = m.time
	}
	u.setNumber(e, "timestamp", now.UnixMilli())
	if !m.valid {
		u.invalid.Add(1)
		e.SetHeader("flume.syslog.status", []byte("Invalid"))
		u.setPeer(e, peer)
		return
	}
	if m.version != nil {
		e.SetHeader(cmp.Or(u.VersionHeader, "version"), m.version)
	}
	if string(m.host) != "-" {
		e.SetHeader("host", m.host)
	}
	if u.PeerHeader != "" {
		u.setPeer(e, peer)
	}
}

// body never returns nil, which would mean a missing body.
func (u *builder) body(m message) []byte {
	if u.keep == (keep{}) && m.rest != nil {
		return m.rest
	}
	body := slices.Grow(u.scratch[:0], 1)
	if u.keep.priority {
		body = append(append(append(body, '<'), m.priorityText...), '>')
	}
	if u.keep.version && m.version != nil {
		body = append(append(body, m.version...), ' ')
	}
	if u.keep.timestamp {
		body = append(append(body, m.stamp...), ' ')
	}
	if u.keep.hostname {
		body = append(append(body, m.host...), ' ')
	}
	u.scratch = append(body, m.rest...)
	return u.scratch
}

func (u *builder) setNumber(e pipeline.Event, name string, n int64) {
	u.scratch = strconv.AppendInt(u.scratch[:0], n, 10)
	e.SetHeader(name, u.scratch)
}

func (u *builder) setPeer(e pipeline.Event, peer netip.Addr) {
	u.scratch = peer.Unmap().AppendTo(u.scratch[:0])
	e.SetHeader(cmp.Or(u.PeerHeader, "peer"), u.scratch)
}
