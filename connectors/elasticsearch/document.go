package elasticsearch

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	timestampField = "@timestamp"
	timeHeader     = "timestamp"
)

// documents decides what an event's document holds.
type documents struct {
	Format    string   `toml:"format" default:"json" enum:"json,logstash,dynamic"`
	Headers   []string `toml:"headers"`
	TextField string   `toml:"text_field" default:"message"`

	stamped []string // Headers, and @timestamp
}

func (d *documents) check() error {
	var errs []error
	if len(d.Headers) > 0 && d.Format != "json" {
		errs = append(errs, pipeline.KeyErrorf("headers", "format %q already stores every header; remove this key", d.Format))
	}
	if d.TextField == "" || d.TextField == timestampField {
		errs = append(errs, pipeline.KeyErrorf("text_field", `%q cannot hold text; use a name such as "message"`, d.TextField))
	}
	for i, name := range d.Headers {
		if name == "" || slices.Contains(d.Headers[:i], name) {
			errs = append(errs, pipeline.KeyErrorf("headers", "%q is empty or listed twice; remove it", name))
		}
	}
	if d.stamped = d.Headers; !slices.Contains(d.stamped, timestampField) {
		d.stamped = append(slices.Clip(d.stamped), timestampField)
	}
	return errors.Join(errs...)
}

// appendDocument appends one JSON object, on one line. With stamp, it has a @timestamp.
func (d *documents) appendDocument(dst []byte, e pipeline.Event, scan *scanner, stamp bool) (_ []byte, err error) {
	switch d.Format {
	case "logstash":
		dst, err = openLogstash(dst, e, scan, stamp)
	case "dynamic":
		dst, err = openDynamic(dst, e, scan, stamp)
	default:
		dst, err = d.openJSON(dst, e, scan, stamp)
	}
	return append(dst, '}'), err
}

// openJSON appends the body as an object that is not closed yet, with the chosen headers that it lacks.
// Any other body becomes a string, even a number or an array, so that the text field has one type in the mapping.
func (d *documents) openJSON(dst []byte, e pipeline.Event, scan *scanner, stamp bool) ([]byte, error) {
	added := d.Headers
	if stamp {
		added = d.stamped
	}
	value, err := scan.value(e.Body(), added)
	switch {
	case err != nil:
		return nil, err
	case isObject(value):
		dst = appendJSON(dst, value[:len(value)-1])
		if skipBlanks(value, 1) == len(value)-1 {
			dst = bytes.TrimRight(dst, " \t") // so that appendName sees an empty object
		}
	case value != nil:
		dst = appendJSON(appendName(append(dst, '{'), d.TextField), value)
	default:
		dst = appendString(appendName(append(dst, '{'), d.TextField), e.Body())
	}
	for i, name := range added {
		switch header := e.Header(name); {
		case scan.present[i], !isObject(value) && name == d.TextField:
		case header != nil && i < len(d.Headers):
			dst = appendString(appendName(dst, name), header)
		case stamp && name == timestampField:
			if dst, err = appendTimestamp(dst, e); err != nil {
				return nil, err
			}
		}
	}
	return dst, nil
}

// appendTimestamp adds @timestamp: the header of that name, or else the event's time, or else the present.
func appendTimestamp(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = appendName(dst, timestampField)
	if header := e.Header(timestampField); header != nil {
		return appendString(dst, header), nil
	}
	var at time.Time
	if header := e.Header(timeHeader); header == nil {
		at = time.Now().Truncate(time.Millisecond)
	} else if millis, err := template.ParseTimestamp(header); err == nil {
		at = time.UnixMilli(millis)
	} else {
		return nil, err
	}
	return append(at.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"'), nil
}
