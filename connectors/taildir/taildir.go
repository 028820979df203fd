// Package taildir follows growing files across rotation and restarts.
//
// A generation is the content of a file from its creation or truncation on, under whatever names rotation gives it.
// Each generation is one origin. It is identified by its inode and by fingerprints of its content, not by its name
// (identity.go).
//
// Two goroutines share the work. The watcher finds out where the files are and which have changed (scan.go,
// rotation.go, missed.go). The reader visits the changed files in turn, and in each turn reads a bounded amount of one
// file (read.go, unfinished.go, truncation.go, idle.go; archive.go and original.go for compressed files). The watcher
// keeps running while a full channel blocks the reader, so that it can open a file before rotation deletes it.
//
// A change to several origins is saved in an order that is safe against a kill at any point (moves.go, carry.go).
// Positions can be taken over from Flume and handed back to it (takeover.go, resume.go, handback.go).
package taildir

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "taildir".
var Source = pipeline.DefineSource[source]("taildir", sample)

type source struct {
	Paths          []string          `toml:"paths"`
	Groups         map[string]group  `toml:"groups"`
	Exclude        []string          `toml:"exclude"`
	StartAt        string            `toml:"start_at" default:"beginning" enum:"beginning,end"`
	PollInterval   time.Duration     `toml:"poll_interval" default:"250ms" min:"1ms"`
	RotateWait     time.Duration     `toml:"rotate_wait" default:"5s" min:"1ms"`
	DeletedTimeout time.Duration     `toml:"deleted_timeout" default:"0s" min:"0s"`
	MaxOpenFiles   int               `toml:"max_open_files" default:"512" min:"1"`
	FileHeader     string            `toml:"file_header"`
	OffsetHeader   string            `toml:"offset_header"`
	Headers        map[string]string `toml:"headers"`
	WhenIdle       string            `toml:"when_idle" default:"keep" enum:"keep,move,delete"`
	IdleTimeout    time.Duration     `toml:"idle_timeout" default:"1h" min:"1ms"`
	MoveTo         pipeline.Path     `toml:"move_to"`
	HandoverFile   pipeline.Path     `toml:"handover_file"`
	inputfile.Names
	lines.Text

	env         pipeline.Env
	patterns    patterns
	headerNames []string // in a fixed order
}

func (s *source) Check(env pipeline.Env) error {
	var err error
	s.patterns, err = newPatterns(env.ConfigDir, s.Paths, s.Exclude)
	s.patterns.names = s.Names
	if len(s.Paths)+len(s.Groups) == 0 {
		err = errors.Join(err, pipeline.KeyErrorf("paths", `the list is empty; add a pattern like "logs/*.log"`))
	}
	return errors.Join(err, s.addGroups(env.ConfigDir), s.checkHeaders(), s.checkIdle(), s.Text.Check(env))
}

func (s *source) checkHeaders() error {
	var errs []error
	if _, taken := s.Headers[s.FileHeader]; s.FileHeader != "" && taken {
		errs = append(errs, pipeline.KeyErrorf("file_header", "%q is also in headers; use another name", s.FileHeader))
	}
	if _, taken := s.Headers[s.OffsetHeader]; s.OffsetHeader != "" && (taken || s.OffsetHeader == s.FileHeader) {
		errs = append(errs, pipeline.KeyErrorf("offset_header", "another header is named %q; use another name", s.OffsetHeader))
	}
	if most := pipeline.MaxHeaders - 2; len(s.Headers) > most {
		errs = append(errs, pipeline.KeyErrorf("headers", "there are %d; keep at most %d", len(s.Headers), most))
	}
	return errors.Join(errs...)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	s.headerNames = slices.Sorted(maps.Keys(s.Headers))
	return nil
}

func (s *source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Bookmarked, Reads: s.allPaths()}
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	t := newTailer(s, in)
	defer t.closeAll()
	if err := t.start(ctx); err != nil {
		return s.fail(ctx, "starting", err)
	}
	if err := t.run(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	if s.HandoverFile == "" {
		return nil
	}
	return s.fail(ctx, "handing back", t.handBack())
}

// fail returns Run's result for an error that a person must fix. A drain reports the error and ends, instead of trying
// again.
func (s *source) fail(ctx context.Context, doing string, err error) error {
	if s.env.Drain && ctx.Err() == nil {
		s.env.Health.Report(doing, err)
		return nil
	}
	return err
}
