package format

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// logstash is the document of Flume's ElasticSearchLogStashEventSerializer, on one line, with no line feed.
type logstash struct{ addTimestamp bool }

// logstashFields are the headers that a Logstash document repeats at its top level.
var logstashFields = [...]struct{ header, field string }{
	{"source", "@source"}, {"type", "@type"}, {"host", "@source_host"}, {"src_path", "@source_path"},
}

func (l logstash) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = append(dst, `{"@message":`...)
	dst, err := appendFlumeValue(dst, e.Body())
	if err != nil {
		return nil, err
	}
	if l.addTimestamp || e.Header(timeHeader) != nil && e.Header(TimestampField) == nil {
		if dst, err = appendTimestamp(dst, e); err != nil {
			return nil, err
		}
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
	dst, err = appendFlumeHeaders(dst, e)
	return append(dst, "}}"...), err
}

// dynamic is the document of Flume's ElasticSearchDynamicSerializer, on one line, with no line feed.
type dynamic struct{ addTimestamp bool }

func (d dynamic) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = append(dst, `{"body":`...)
	dst, err := appendFlumeValue(dst, e.Body())
	if err != nil {
		return nil, err
	}
	if d.addTimestamp && e.Header(TimestampField) == nil {
		if dst, err = appendTimestamp(dst, e); err != nil {
			return nil, err
		}
	}
	dst, err = appendFlumeHeaders(dst, e)
	return append(dst, '}'), err
}

// appendFlumeHeaders adds the headers to the unclosed object that dst ends in.
func appendFlumeHeaders(dst []byte, e pipeline.Event) (_ []byte, err error) {
	for name, value := range e.Headers() {
		if string(name) == pipeline.ArrivalHeader {
			continue
		}
		dst = appendName(dst, name)
		if dst, err = appendFlumeValue(dst, value); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendFlumeValue embeds a JSON object, and makes a string of anything else.
func appendFlumeValue(dst, text []byte) ([]byte, error) {
	value, err := objectOrString(text, nil, nil)
	if isObject(value) {
		return appendOnOneLine(dst, value), nil
	}
	return jsonscan.AppendQuote(dst, text), err
}
