// Package logger writes events to the agent's log.
package logger

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "logger".
var Sink = pipeline.DefineSink[sink]("logger", sample)

type sink struct {
	MaxBytes pipeline.Bytes `toml:"max_bytes" default:"256B"`

	log *slog.Logger
}

func (s *sink) Open(_ context.Context, env pipeline.Env) error {
	s.log = env.Log
	return nil
}

// Write goes to the log's handler directly, because a [slog.Logger] hides a failed write, and would discard the
// events when the log's level is above info.
func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error {
	ctx = pipeline.Unthrottled(ctx)
	for e := range b.All() {
		var headers []slog.Attr
		for name, value := range e.Headers() {
			headers = append(headers, slog.String(string(name), string(value)))
		}
		body := e.Body()
		record := slog.NewRecord(time.Now(), slog.LevelInfo, "event", 0)
		record.AddAttrs(slog.GroupAttrs("headers", headers...),
			slog.Int("bytes", len(body)), slog.String("body", string(body[:min(len(body), int(s.MaxBytes))])))
		if err := s.log.Handler().Handle(ctx, record); err != nil {
			return fmt.Errorf("write to the log: %w", err)
		}
	}
	return nil
}
