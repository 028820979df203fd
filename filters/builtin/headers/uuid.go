package headers

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/sluice-stream/sluice/pipeline"
)

type randomID struct {
	Header    string `toml:"header" default:"id"`
	Prefix    string `toml:"prefix"`
	Overwrite bool   `toml:"overwrite"`
}

func (r *randomID) Intercept(_ context.Context, b *pipeline.Batch) error {
	value := []byte(r.Prefix)
	for e := range b.All() {
		if !r.Overwrite && e.Header(r.Header) != nil {
			continue
		}
		id, err := uuid.NewRandom()
		if err != nil {
			return fmt.Errorf("make a UUID: %w", err)
		}
		value = append(value[:len(r.Prefix)], id.String()...)
		e.SetHeader(r.Header, value)
	}
	return nil
}
