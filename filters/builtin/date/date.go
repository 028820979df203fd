// Package date reads an event's own time from a header or a JSON field.
package date

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type date.
var Interceptor = pipeline.DefineInterceptor[date]("date", sample)

// eventTimeHeader is the header that sinks take an event's time from.
const eventTimeHeader = "timestamp"

// maxStaleTime is longer than any time that a sink would take from a body.
const maxStaleTime = 256

var timestampPath = document.PathOf(format.TimestampField)

type date struct {
	field.Input
	field.Requirement
	Formats    []string `toml:"formats,required"`
	Zone       string   `toml:"time_zone" default:"UTC"`
	ZoneField  string   `toml:"time_zone_field"`
	ZoneHeader string   `toml:"time_zone_header"`
	Locale     string   `toml:"locale" default:"en"`
	Header     string   `toml:"header" default:"timestamp"`
	ToField    string   `toml:"to_field"`
	failure.Policy

	parser           *datetime.Parser
	zone             *time.Location
	zonePath, target document.Path
}

func (d *date) Check(pipeline.Env) error {
	return errors.Join(d.Prepare(), d.prepareParser(), d.prepareZone(), field.OptionalPath("to_field", d.ToField, &d.target))
}

func (d *date) prepareParser() error {
	locale, err := datetime.NewLocale(d.Locale)
	if err != nil {
		return &pipeline.KeyError{Key: "locale", Err: err}
	}
	if d.parser, err = locale.NewParser(d.Formats...); err != nil {
		return &pipeline.KeyError{Key: "formats", Err: err}
	}
	return nil
}

func (d *date) prepareZone() (err error) {
	if strings.Contains(d.Zone, "%{") {
		return pipeline.KeyErrorf("time_zone", "it is not a template; to take the zone from the event, set time_zone_field or time_zone_header")
	}
	if d.zone, err = datetime.Zone(d.Zone); err != nil {
		return &pipeline.KeyError{Key: "time_zone", Err: err}
	}
	if d.ZoneField != "" && d.ZoneHeader != "" {
		return pipeline.KeyErrorf("time_zone_field", "time_zone_header is set too; keep one of the two")
	}
	return field.OptionalPath("time_zone_field", d.ZoneField, &d.zonePath)
}

func (d *date) Intercept(_ context.Context, b *pipeline.Batch) error {
	now := clock.Now()
	scratch := make([]byte, 0, 40)
	return d.Each(b, func(e pipeline.Event) error {
		text, err := d.TextOf(&d.Input, e)
		if text == nil {
			return err
		}
		zone, err := d.zoneOf(e)
		if err != nil {
			return err
		}
		t, err := d.parser.Parse(text, zone, now)
		if err != nil {
			return err
		}
		if err := d.setField(e, t, scratch); err != nil {
			return err
		}
		if d.Header != eventTimeHeader {
			e.SetHeader(d.Header, strconv.AppendInt(scratch, t.UnixMilli(), 10))
			return nil
		}
		format.SetEventTime(e, t)
		if d.ToField != format.TimestampField {
			markStaleTime(e)
		}
		return nil
	})
}

func (d *date) setField(e pipeline.Event, t time.Time, scratch []byte) error {
	if d.ToField == "" {
		return nil
	}
	root, err := document.ObjectOf(e)
	if err != nil {
		return err
	}
	_, err = root.Set(d.target, appendQuoted(scratch, t))
	return err
}

// markStaleTime tells a sink of documents to prefer the event's time to the body's own. For other sinks nothing changes.
func markStaleTime(e pipeline.Event) {
	root, _ := document.Of(e) // a body that is no JSON has no field
	own := root.Find(timestampPath)
	if !own.Exists() || e.HeaderCount() >= pipeline.MaxHeaders {
		return
	}
	if value := own.Value(); len(value) <= maxStaleTime {
		e.SetHeader(pipeline.StaleTimeHeader, value)
	}
}

// zoneOf returns the zone that the event names, or else the config's.
func (d *date) zoneOf(e pipeline.Event) (*time.Location, error) {
	var name []byte
	switch {
	case d.ZoneHeader != "":
		name = e.Header(d.ZoneHeader)
	case d.ZoneField != "":
		root, err := document.Of(e)
		if err != nil {
			return nil, err
		}
		name = root.Find(d.zonePath).Text()
	}
	if len(name) == 0 {
		return d.zone, nil
	}
	return datetime.EventZone(name)
}

// appendQuoted appends a time in UTC as a JSON string.
func appendQuoted(dst []byte, t time.Time) []byte {
	dst = append(dst, '"')
	dst = datetime.AppendISO8601(dst, t.UTC())
	return append(dst, '"')
}
