package format

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// logstash is the document of Flume's ElasticSearchLogStashEventSerializer.
type logstash struct{ documentBase }

// logstashFields are the headers that a Logstash document repeats at its top level.
var logstashFields = [...]struct{ header, field string }{
	{"source", "@source"}, {"type", "@type"}, {"host", "@source_host"}, {"src_path", "@source_path"},
}

func (l *logstash) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	body, err := l.start(e)
	if err != nil {
		return nil, err
	}
	dst = append(dst, `{"@message":`...)
	dst = appendObjectOrString(dst, e.Body(), body)
	switch {
	case l.wantsTimestamp(e, body):
		dst = appendName(dst, []byte(TimestampField))
		dst = l.appendTimestamp(dst, e, body.timestamp)
	case e.Header(timeHeader) != nil && e.Header(TimestampField) == nil: // it belongs to the layout
		dst = appendName(dst, []byte(TimestampField))
		dst = l.appendTimestamp(dst, e, nil)
	}
	for _, f := range logstashFields {
		if value := e.Header(f.header); len(value) > 0 && e.Header(f.field) == nil {
			dst = appendName(dst, []byte(f.field))
			if dst, err = appendFlumeValue(dst, value); err != nil {
				return nil, err
			}
		}
	}
	dst = append(dst, `,"@fields":{`...)
	dst, err = l.appendFlumeHeaders(dst, e, false)
	return append(dst, "}}"...), err
}

// dynamic is the document of Flume's ElasticSearchDynamicSerializer.
type dynamic struct{ documentBase }

func (d *dynamic) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	body, err := d.start(e)
	if err != nil {
		return nil, err
	}
	dst = append(dst, `{"body":`...)
	dst = appendObjectOrString(dst, e.Body(), body)
	stamped := d.wantsTimestamp(e, body)
	if stamped {
		own := body.timestamp
		if isTime(e.Header(TimestampField)) {
			own = nil // the body's stays within "body"
		}
		dst = appendName(dst, []byte(TimestampField))
		dst = d.appendTimestamp(dst, e, own)
	}
	dst, err = d.appendFlumeHeaders(dst, e, stamped)
	return append(dst, '}'), err
}

// appendFlumeHeaders adds the headers to the unclosed object that dst ends in. stamped says that the object has a
// [TimestampField] already.
func (d *documentBase) appendFlumeHeaders(dst []byte, e pipeline.Event, stamped bool) (_ []byte, err error) {
	for name, value := range e.Headers() {
		taken := stamped && string(name) == TimestampField
		if pipeline.IsAgentHeader(name) || taken && isDate(value) {
			continue
		}
		if taken {
			name = []byte(displacedPrefix + TimestampField)
		}
		dst = appendName(dst, name)
		if string(name) == timeHeader {
			dst = d.appendHeader(dst, e, true, value)
		} else if dst, err = appendFlumeValue(dst, value); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendFlumeValue embeds a JSON object, and makes a string of anything else.
func appendFlumeValue(dst, text []byte) ([]byte, error) {
	found, err := scan(text, nil)
	return appendObjectOrString(dst, text, found), err
}

// appendObjectOrString is appendFlumeValue for a text that has been scanned.
func appendObjectOrString(dst, text []byte, found scanned) []byte {
	if isObject(found.value) {
		return appendOnOneLine(dst, found.value)
	}
	return jsonscan.AppendQuote(dst, text)
}
