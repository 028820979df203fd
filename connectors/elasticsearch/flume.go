package elasticsearch

import "github.com/sluice-stream/sluice/pipeline"

// logstashFields are the headers that the logstash shape repeats at its top level.
var logstashFields = [...]struct{ header, field string }{
	{"source", "@source"}, {"type", "@type"}, {"host", "@source_host"}, {"src_path", "@source_path"},
}

// openLogstash appends the shape of Flume's ElasticSearchLogStashEventSerializer, not closed yet.
func openLogstash(dst []byte, e pipeline.Event, scan *scanner, stamp bool) ([]byte, error) {
	dst, err := appendFlumeValue(append(dst, `{"@message":`...), e.Body(), scan)
	if err != nil {
		return nil, err
	}
	if stamp || e.Header(timeHeader) != nil && e.Header(timestampField) == nil {
		if dst, err = appendTimestamp(dst, e); err != nil {
			return nil, err
		}
	}
	for _, f := range logstashFields {
		if value := e.Header(f.header); len(value) > 0 && e.Header(f.field) == nil {
			if dst, err = appendFlumeValue(appendName(dst, f.field), value, scan); err != nil {
				return nil, err
			}
		}
	}
	dst, err = appendHeaders(append(dst, `,"@fields":{`...), e, scan)
	return append(dst, '}'), err
}

// openDynamic appends the shape of Flume's ElasticSearchDynamicSerializer, not closed yet.
func openDynamic(dst []byte, e pipeline.Event, scan *scanner, stamp bool) ([]byte, error) {
	dst, err := appendFlumeValue(append(dst, `{"body":`...), e.Body(), scan)
	if err != nil {
		return nil, err
	}
	if stamp && e.Header(timestampField) == nil {
		if dst, err = appendTimestamp(dst, e); err != nil {
			return nil, err
		}
	}
	return appendHeaders(dst, e, scan)
}

func appendHeaders(dst []byte, e pipeline.Event, scan *scanner) (_ []byte, err error) {
	for name, value := range e.Headers() {
		if string(name) == pipeline.ArrivalHeader {
			continue
		}
		if dst, err = appendFlumeValue(appendName(dst, name), value, scan); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendFlumeValue embeds a JSON object, and makes a string of anything else.
func appendFlumeValue(dst, text []byte, scan *scanner) ([]byte, error) {
	value, err := scan.value(text, nil)
	if isObject(value) {
		return appendJSON(dst, value), nil
	}
	return appendString(dst, text), err
}
