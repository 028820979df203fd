// Package hdfs writes events to rolling files in HDFS.
package hdfs

import (
	"context"
	_ "embed"
	"errors"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "hdfs".
var Sink = pipeline.DefineSink[sink]("hdfs", sample)

var _ transaction.Committer = (*sink)(nil)

type sink struct {
	Path        location        `toml:"path,required"`
	ConfDir     pipeline.Path   `toml:"hadoop_conf_dir"`
	User        string          `toml:"user"`
	Replication *int            `toml:"replication" min:"1" max:"512"`
	BlockSize   *pipeline.Bytes `toml:"block_size"`
	Kerberos    *kerberos       `toml:"kerberos"`
	fileformat.Keys
	rolling.Config
	MaxOpenFiles int `toml:"max_open_files" default:"512" min:"1" max:"100000"`

	cluster *cluster
	writer  *rolling.Writer
}

func (s *sink) Check(pipeline.Env) error {
	_, err := s.settings()
	return errors.Join(err, s.CheckNames(), s.CheckFormat(), s.checkColons())
}

// checkColons finds the one character that a disk allows in a name and HDFS does not.
func (s *sink) checkColons() error {
	var mistakes []error
	check := func(key string, found bool) {
		if found {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, `HDFS allows no ":" in a name, and %%c would give one; use "-"`))
		}
	}
	check("path", expandsToColon(s.Path.dir))
	check("prefix", expandsToColon(s.Prefix))
	check("suffix", s.Suffix != nil && hasColon(*s.Suffix))
	check("in_use_prefix", hasColon(s.InUsePrefix))
	check("in_use_suffix", hasColon(s.InUseSuffix))
	return errors.Join(mistakes...)
}

// Traits asks for large batches, because each one costs a disk sync on every replica.
func (s *sink) Traits() pipeline.SinkTraits {
	return pipeline.SinkTraits{Batch: pipeline.Size{Events: 50_000, Bytes: 8 << 20}, OrderKey: s.OrderKey(s.Path.dir)}
}

// Open reads Hadoop's files and the keytab anew, so a sink that fails picks up changes to them.
func (s *sink) Open(ctx context.Context, env pipeline.Env) error {
	encoder, err := fileformat.New(s.Format, s.Compression)
	if err != nil {
		return err
	}
	settings, err := s.settings()
	if err != nil {
		return err
	}
	s.cluster = &cluster{settings: settings, log: env.Log, pipelineRetries: env.Metrics.Counter("pipeline_retries")}
	err = s.cluster.connect(ctx)
	if err == nil {
		s.writer, err = rolling.New(s.Config, s.MaxOpenFiles, s.Path.dir, encoder, s.cluster, env)
	}
	if err != nil {
		s.cluster.close()
	}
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

func (s *sink) Close() error {
	defer s.cluster.close()
	return s.writer.Close()
}
