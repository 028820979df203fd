package elasticsearch

import (
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// documents decides what an event's document holds.
type documents struct {
	Format    string   `toml:"format" default:"json" enum:"json,logstash,dynamic"`
	Headers   []string `toml:"headers"`
	TextField string   `toml:"text_field" default:"message"`
}

func (d *documents) check() error {
	var errs []error
	if len(d.Headers) > 0 && d.Format != "json" {
		errs = append(errs, pipeline.KeyErrorf("headers", "format %q already stores every header; remove this key", d.Format))
	}
	if d.TextField == "" || d.TextField == format.TimestampField {
		errs = append(errs, pipeline.KeyErrorf("text_field", `%q cannot hold text; use a name such as "message"`, d.TextField))
	}
	for i, name := range d.Headers {
		if name == "" || slices.Contains(d.Headers[:i], name) {
			errs = append(errs, pipeline.KeyErrorf("headers", "%q is empty or listed twice; remove it", name))
		}
	}
	return errors.Join(errs...)
}

// newEncoder returns an encoder of documents. With addTimestamp, each of them has a @timestamp.
func (d *documents) newEncoder(addTimestamp bool) (format.Encoder, error) {
	name := d.Format
	if name == "json" {
		name = "document"
	}
	return format.NewEncoder(name, format.Options{Headers: d.Headers, TextField: d.TextField, AddTimestamp: addTimestamp})
}
