// Package lookup adds headers from a table: a CSV file, or a MaxMind database of IP networks.
package lookup

import (
	"bytes"
	"context"
	_ "embed" // for the sample
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Interceptor is the type lookup.
var Interceptor = pipeline.DefineInterceptor[lookup]("lookup", sample)

var errNotFound = errors.New("the key is not in the lookup table")

type lookup struct {
	File   pipeline.Path `toml:"file,required" watch:"true"`
	Format string        `toml:"format" default:"auto" enum:"auto,csv,mmdb"`
	field.Input
	Headers   map[string]string `toml:"headers,required"`
	Defaults  map[string]string `toml:"defaults"`
	Required  bool              `toml:"required"`
	KeyColumn string            `toml:"key_column"`
	Delimiter string            `toml:"delimiter"`
	failure.Policy

	names []string // of Headers, sorted
	table table
}

// table is safe for concurrent use.
type table interface {
	// find fills row with a value, or "", for each of the interceptor's names. It leaves row alone if the key is missing.
	find(key []byte, row []string) (found bool, err error)
}

func (l *lookup) Check(pipeline.Env) (err error) {
	mistakes := []error{l.Prepare()}
	l.names = slices.Sorted(maps.Keys(l.Headers))
	if len(l.names) == 0 {
		mistakes = append(mistakes, pipeline.KeyErrorf("headers", `it is empty; write it like { header = "column" }`))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Defaults)) {
		if _, ok := l.Headers[name]; !ok {
			mistakes = append(mistakes, pipeline.KeyErrorf("defaults", "%q is not in headers; use one of %q", name, l.names))
		}
	}
	if l.Format == "mmdb" || l.Format == "auto" && strings.EqualFold(filepath.Ext(string(l.File)), ".mmdb") {
		l.table, err = l.loadMMDB()
	} else {
		l.table, err = l.loadCSV()
	}
	return errors.Join(append(mistakes, err)...)
}

func (l *lookup) Intercept(_ context.Context, b *pipeline.Batch) error {
	row := make([]string, len(l.names))
	var scratch []byte
	return l.Each(b, func(e pipeline.Event) error {
		key, err := l.Read(e)
		if err != nil {
			return err
		}
		clear(row)
		found, err := l.table.find(bytes.TrimSpace(key), row)
		if err != nil {
			return err
		}
		if !found && l.Required {
			return errNotFound
		}
		for i, name := range l.names {
			value := row[i]
			ok := true
			if value == "" {
				value, ok = l.Defaults[name]
			}
			if ok {
				scratch = append(scratch[:0], value...)
				e.SetHeader(name, scratch)
			}
		}
		return nil
	})
}
