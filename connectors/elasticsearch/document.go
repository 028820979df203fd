package elasticsearch

import (
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// documents decides what an event's document holds.
type documents struct {
	Format       string   `toml:"format" default:"json" enum:"json,logstash,dynamic"`
	Headers      []string `toml:"headers"`
	TextField    string   `toml:"text_field" default:"message"`
	AddTimestamp bool     `toml:"add_timestamp" default:"true"`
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
func (d *documents) newEncoder(addTimestamp bool) (format.DocumentEncoder, error) {
	return d.encoderWith(format.Options{AddTimestamp: addTimestamp})
}

// newMergeEncoder returns an encoder of what an update merges into a document that exists.
func (d *documents) newMergeEncoder(addTimestamp bool) (format.DocumentEncoder, error) {
	return d.encoderWith(format.Options{AddTimestamp: addTimestamp, Partial: true})
}

func (d *documents) encoderWith(options format.Options) (format.DocumentEncoder, error) {
	name := d.Format
	if name == "json" {
		name = "document"
	}
	options.Headers = d.Headers
	options.TextField = d.TextField
	return format.NewDocumentEncoder(name, options)
}
