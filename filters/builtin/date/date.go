// Package date reads an event's own time from a header or a JSON field.
package date

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/datetime"
	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type date.
var Interceptor = pipeline.DefineInterceptor[date]("date", sample)

type date struct {
	field.Input
	Formats []string `toml:"formats,required"`
	Zone    string   `toml:"time_zone" default:"UTC"`
	Header  string   `toml:"header" default:"timestamp"`
	ToField string   `toml:"to_field"`
	failure.Policy

	parser *datetime.Parser
	zone   *time.Location
	target document.Path
}

func (d *date) Check(pipeline.Env) (err error) {
	mistakes := []error{d.Prepare()}
	if d.parser, err = datetime.NewParser(d.Formats...); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "formats", Err: err})
	}
	if d.zone, err = datetime.Zone(d.Zone); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "time_zone", Err: err})
	}
	if d.ToField != "" {
		if d.target, err = document.ParsePath(d.ToField); err != nil {
			mistakes = append(mistakes, &pipeline.KeyError{Key: "to_field", Err: err})
		}
	}
	return errors.Join(mistakes...)
}

func (d *date) Intercept(_ context.Context, b *pipeline.Batch) error {
	now := time.Now()
	scratch := make([]byte, 0, 32)
	return d.Each(b, func(e pipeline.Event) error {
		text, err := d.Read(e)
		if err != nil {
			return err
		}
		t, err := d.parser.Parse(text, d.zone, now)
		if err != nil {
			return err
		}
		e.SetHeader(d.Header, strconv.AppendInt(scratch, t.UnixMilli(), 10))
		if d.ToField == "" {
			return nil
		}
		root, err := document.ObjectOf(e)
		if err != nil {
			return err
		}
		_, err = root.Set(d.target, t.UTC().AppendFormat(scratch, `"2006-01-02T15:04:05.000Z"`))
		return err
	})
}
