package template

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// Expander expands a template for the events of one batch. Make one in each Write: it is not safe for concurrent use,
// and it reads the current time only once, when it is made.
type Expander struct {
	template Template
	clock    Clock
	path     bool
	now      int64
	base     int
	scratch  []byte // a field's text

	second   int64
	rendered [][]byte // each calendar part at second
}

// Expander returns an expander that inserts the event's values as they are.
func (t Template) Expander(keys Clock) *Expander {
	x := &Expander{template: t, clock: keys, second: math.MinInt64}
	if t.timed {
		x.now = clock.Now().UnixMilli()
		x.rendered = make([][]byte, len(t.parts))
	}
	return x
}

// PathExpander returns an expander for paths: each value from the event is escaped, so that it stays within one name.
func (t Template) PathExpander(keys Clock) *Expander {
	x := t.Expander(keys)
	x.path = true
	return x
}

// SetNow replaces the current time, which is used for events that have no header "timestamp".
func (x *Expander) SetNow(now time.Time) { x.now = now.UnixMilli() }

// Append adds the expansion for e to dst, and allocates nothing once buffers have grown. An error is the event's
// fault; it names the header or field, and dst comes back as it was.
func (x *Expander) Append(dst []byte, e pipeline.Event) ([]byte, error) {
	ms, err := x.setTime(e)
	if err != nil {
		return dst, err
	}
	start := len(dst)
	x.base = -1
	for i := range x.template.parts {
		switch p := &x.template.parts[i]; p.kind {
		case literal:
			dst = append(dst, p.text...)
		case calendar:
			dst = append(dst, x.rendered[i]...)
		case millis:
			dst = strconv.AppendInt(dst, ms, 10)
		case fqdn:
			dst = append(dst, hostFQDN()...)
		case eventValue:
			if x.path && x.base < 0 {
				x.base = bytes.LastIndexByte(dst[start:], '/') + 1
			}
			switch value := p.reference.read(e, &x.scratch); {
			case len(value) == 0 && p.reference.fallback != nil:
				dst = append(dst, *p.reference.fallback...)
			case value == nil:
				return dst[:start], p.reference.missing(e)
			case x.path:
				dst = appendName(dst, value)
			default:
				dst = append(dst, value...)
			}
		}
	}
	if x.base < 0 {
		x.base = len(dst) - start
	}
	return dst, nil
}

// Alike reports, in constant time, whether two events of one batch are known to have the same expansion.
func (x *Expander) Alike(a, b pipeline.Event) bool {
	return !x.template.readsBody && a.SharesHeaders(b)
}

// Base returns the length of the leading directories of the latest path that depend on no header or field.
func (x *Expander) Base() int { return x.base }

func (x *Expander) setTime(e pipeline.Event) (ms int64, err error) {
	if !x.template.timed {
		return 0, nil
	}
	ms = x.now
	if value := e.Header("timestamp"); value != nil && !x.clock.Present {
		if ms, err = format.ParseTimestamp(value); err != nil {
			return 0, err
		}
	}
	if second := time.UnixMilli(ms).Unix(); second != x.second {
		x.second = second
		t := x.clock.at(second)
		for i, p := range x.template.parts {
			if p.kind == calendar {
				x.rendered[i] = appendCalendar(x.rendered[i][:0], p.verb, t)
			}
		}
	}
	return ms, nil
}
