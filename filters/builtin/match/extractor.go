package match

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/pipeline/pattern"
)

type extractor struct {
	search
	Headers []string          `toml:"headers"`
	Dates   map[string]string `toml:"dates"`
	Zone    string            `toml:"time_zone" default:"UTC"`

	names []string // of the header for each group from the first, or ""
	dates map[string]*datetime.Parser
	zone  *time.Location
}

func (x *extractor) Check(env pipeline.Env) (err error) {
	var mistakes []error
	if x.zone, err = datetime.Zone(x.Zone); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "time_zone", Err: err})
	}
	if err := x.search.Check(env); err != nil {
		return errors.Join(append(mistakes, err)...)
	}
	x.names = slices.Clone(x.re.Names()[1:])
	if copy(x.names, x.Headers) < len(x.Headers) {
		mistakes = append(mistakes, pipeline.KeyErrorf("headers",
			"it has %d names, but the pattern has %d groups; put (...) around each part to copy", len(x.Headers), len(x.names)))
	} else if !slices.ContainsFunc(x.names, func(name string) bool { return name != "" }) {
		mistakes = append(mistakes, pipeline.KeyErrorf("headers", "no group has a header; list them here, or write (?<name>...)"))
	}
	x.dates = map[string]*datetime.Parser{}
	for _, name := range slices.Sorted(maps.Keys(x.Dates)) {
		if x.dates[name], err = datetime.NewParser(x.Dates[name]); err != nil {
			mistakes = append(mistakes, &pipeline.KeyError{Key: "dates", Err: err})
		} else if !slices.Contains(x.names, name) {
			mistakes = append(mistakes, pipeline.KeyErrorf("dates", "no group sets the header %q; use one of %q", name, x.names))
		}
	}
	return errors.Join(mistakes...)
}

func (x *extractor) Intercept(_ context.Context, b *pipeline.Batch) error {
	now := clock.Now()
	millis := make([]byte, 0, 20)
	var match []int
	return x.Each(b, func(e pipeline.Event) (err error) {
		body := e.Body()
		match, err = x.re.AppendFirst(match[:0], body)
		if len(match) == 0 {
			return err
		}
		for i, name := range x.names {
			value := pattern.Group(body, match, i+1)
			if name == "" || value == nil {
				continue
			}
			if date := x.dates[name]; date != nil {
				t, err := date.Parse(value, x.zone, now)
				if err != nil {
					return err
				}
				value = strconv.AppendInt(millis, t.UnixMilli(), 10)
			}
			e.SetHeader(name, value)
		}
		return nil
	})
}
