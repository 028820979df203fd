// Package headers holds the interceptors that set or remove headers without reading the body.
package headers

import (
	"context"
	_ "embed" // for the samples
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

var (
	//go:embed timestamp.toml
	timestampSample string
	//go:embed host.toml
	hostSample string
	//go:embed static.toml
	staticSample string
	//go:embed uuid.toml
	uuidSample string
	//go:embed remove_header.toml
	removeSample string
)

var (
	// Timestamp sets a header to the present time.
	Timestamp = pipeline.DefineInterceptor[timestamp]("timestamp", timestampSample)
	// Host sets a header to this machine's address or name.
	Host = pipeline.DefineInterceptor[host]("host", hostSample)
	// Static sets headers to fixed values.
	Static = pipeline.DefineInterceptor[static]("static", staticSample)
	// UUID sets a header to a random UUID.
	UUID = pipeline.DefineInterceptor[randomID]("uuid", uuidSample)
	// Remove removes headers by name or by pattern.
	Remove = pipeline.DefineInterceptor[remove]("remove_header", removeSample)
)

// A header is a name with its value.
type header struct {
	name  string
	value []byte
}

// setAll gives every event some headers. Events that shared their headers still do.
func setAll(b *pipeline.Batch, overwrite bool, headers ...header) error {
	for i := 0; i < b.Len(); {
		if err := b.CheckGrowth(i); err != nil {
			return err
		}
		first := b.At(i)
		end := i + 1
		// An event that may fail for having too many is edited by itself.
		fits := first.HeaderCount()+len(headers) <= pipeline.MaxHeaders
		for fits && end < b.Len() && b.At(end).SharesHeaders(first) {
			end++
		}
		for _, h := range headers {
			if overwrite || first.Header(h.name) == nil {
				first.SetHeader(h.name, h.value)
			}
		}
		for i++; i < end; i++ {
			b.At(i).CopyHeaders(first)
		}
	}
	return nil
}

type timestamp struct {
	Header    string `toml:"header" default:"timestamp"`
	Overwrite bool   `toml:"overwrite" default:"true"`
}

func (t *timestamp) Intercept(_ context.Context, b *pipeline.Batch) error {
	now := strconv.AppendInt(make([]byte, 0, 20), clock.Now().UnixMilli(), 10)
	return setAll(b, t.Overwrite, header{t.Header, now})
}

type static struct {
	Headers   map[string]string `toml:"headers,required"`
	Overwrite bool              `toml:"overwrite"`

	sorted []header
}

func (s *static) Check(pipeline.Env) error {
	if len(s.Headers) == 0 {
		return &pipeline.KeyError{Key: "headers", Err: errors.New(`it is empty; write it like { region = "eu" }`)}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		s.sorted = append(s.sorted, header{name, []byte(s.Headers[name])})
	}
	return nil
}

func (s *static) Intercept(_ context.Context, b *pipeline.Batch) error {
	return setAll(b, s.Overwrite, s.sorted...)
}
