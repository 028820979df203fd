// Package file writes events to rolling files on a local disk.
package file

import (
	"context"
	_ "embed"
	"errors"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "file".
var Sink = pipeline.DefineSink[sink]("file", sample)

var _ transaction.Committer = (*sink)(nil)

type sink struct {
	Path template.Template `toml:"path,required"`
	fileformat.Keys
	rolling.Config
	MaxOpenFiles int `toml:"max_open_files" default:"100000" min:"1" max:"100000"`

	writer *rolling.Writer
}

func (s *sink) Check(env pipeline.Env) error {
	return errors.Join(s.checkPath(env), s.CheckNames(), s.CheckFormat())
}

// Traits asks for large batches, because each one costs an fsync.
func (s *sink) Traits() pipeline.SinkTraits {
	return pipeline.SinkTraits{Batch: pipeline.Size{Events: 50_000, Bytes: 4 << 20}, OrderKey: s.OrderKey(s.Path)}
}

func (s *sink) Open(_ context.Context, env pipeline.Env) error {
	encoder, err := fileformat.New(s.Format, s.Compression)
	if err != nil {
		return err
	}
	s.writer, err = rolling.New(s.Config, s.MaxOpenFiles, s.Path, encoder, disk(env.ConfigDir), env)
	return err
}

func (s *sink) Recover(ctx context.Context, ledger transaction.Ledger) error {
	return s.writer.Recover(ctx, ledger)
}

func (s *sink) Write(ctx context.Context, b *pipeline.Batch) error { return s.writer.Write(ctx, b) }

func (s *sink) Due() bool { return s.writer.Due() }

func (s *sink) Commit(ctx context.Context, checkpoint transaction.Checkpoint) error {
	return s.writer.Commit(ctx, checkpoint)
}

func (s *sink) Close() error { return s.writer.Close() }
