// Package headers holds the interceptors that set or remove headers without reading the body.
package headers

import (
	"context"
	_ "embed" // for the samples
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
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

// setAll gives every event a header. Events that shared their headers still do.
func setAll(b *pipeline.Batch, name string, value []byte, overwrite bool) {
	for i := 0; i < b.Len(); {
		first, end := b.At(i), i+1
		for end < b.Len() && first.HeaderCount() < pipeline.MaxHeaders && b.At(end).SharesHeaders(first) {
			end++
		}
		if overwrite || first.Header(name) == nil {
			first.SetHeader(name, value)
			for i++; i < end; i++ {
				b.At(i).CopyHeaders(first)
			}
		}
		i = end
	}
}

type timestamp struct {
	Header    string `toml:"header" default:"timestamp"`
	Overwrite bool   `toml:"overwrite" default:"true"`
}

func (t *timestamp) Intercept(_ context.Context, b *pipeline.Batch) error {
	setAll(b, t.Header, strconv.AppendInt(make([]byte, 0, 20), time.Now().UnixMilli(), 10), t.Overwrite)
	return nil
}

type static struct {
	Headers   map[string]string `toml:"headers,required"`
	Overwrite bool              `toml:"overwrite"`

	names []string
}

func (s *static) Check(pipeline.Env) error {
	if s.names = slices.Sorted(maps.Keys(s.Headers)); len(s.names) == 0 {
		return &pipeline.KeyError{Key: "headers", Err: errors.New(`it is empty; write it like { region = "eu" }`)}
	}
	return nil
}

func (s *static) Intercept(_ context.Context, b *pipeline.Batch) error {
	for _, name := range s.names {
		setAll(b, name, []byte(s.Headers[name]), s.Overwrite)
	}
	return nil
}
