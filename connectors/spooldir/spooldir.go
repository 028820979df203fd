// Package spooldir reads finished files that are dropped into a directory.
//
// Each file is found (list.go), becomes an origin (identity.go), is sent (read.go), and is marked once it is safe
// (mark.go). The next files are read while it waits for that. The tracker directory is shared with Flume (tracker.go).
package spooldir

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source is the source of type "spooldir".
var Source = pipeline.DefineSource[source]("spooldir", sample)

// maxUnmarked bounds the files that were read and have yet to be marked, and so the size of the saved positions.
const maxUnmarked = 256

type source struct {
	Path           pipeline.Path `toml:"path,required"`
	Recursive      bool          `toml:"recursive"`
	PollInterval   time.Duration `toml:"poll_interval" default:"500ms" min:"1ms"`
	MinAge         time.Duration `toml:"min_age" default:"1s" min:"0s"`
	WhenDone       string        `toml:"when_done" default:"rename" enum:"rename,delete,track"`
	TrackerDir     pipeline.Path `toml:"tracker_dir"`
	DoneSuffix     string        `toml:"done_suffix" default:".COMPLETED"`
	BadSuffix      string        `toml:"bad_suffix" default:".BAD"`
	FileHeader     string        `toml:"file_header"`
	BasenameHeader string        `toml:"basename_header"`
	inputfile.Names
	lines.Text

	env pipeline.Env
}

func (s *source) Check(env pipeline.Env) error {
	errs := []error{s.Text.Check(env)}
	checkSuffix := func(key, suffix string) {
		if suffix == "" || strings.ContainsAny(suffix, "/\x00") {
			errs = append(errs, pipeline.KeyErrorf(key, `%q cannot end a file's name; write one like ".done"`, suffix))
		}
	}
	checkSuffix("done_suffix", s.DoneSuffix)
	checkSuffix("bad_suffix", s.BadSuffix)
	if s.DoneSuffix == s.BadSuffix {
		errs = append(errs, pipeline.KeyErrorf("bad_suffix", "it is the same as done_suffix; use another"))
	}
	if s.FileHeader != "" && s.FileHeader == s.BasenameHeader {
		errs = append(errs, pipeline.KeyErrorf("basename_header", "file_header is also %q; use another name", s.FileHeader))
	}
	return errors.Join(errs...)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (*source) Recovery() pipeline.Recovery { return pipeline.Bookmarked }

// spooler is one run of a source.
type spooler struct {
	*source
	in     pipeline.Intake
	buffer []byte

	recalled map[string]*file // by path: begun in earlier runs
	unmarked []*file          // in the order they were read
	flume    flumesPlace
	warned   map[string]bool // paths
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	sp := &spooler{source: s, in: in, buffer: make([]byte, blockSize), recalled: map[string]*file{}, warned: map[string]bool{}}
	if err := sp.recall(); err != nil {
		return err
	}
	sp.recallFlumesPlace()
	err := pipeline.Poll(ctx, s.env, s.PollInterval, func() (bool, error) { return false, sp.poll(ctx) })
	if err != nil && ctx.Err() == nil {
		return err
	}
	in.Settle()
	sp.markSafe()
	if ctx.Err() == nil { // a drain leaves no file half read
		return nil
	}
	return sp.handBack()
}

// poll reads the files that are there now.
func (s *spooler) poll(ctx context.Context) error {
	s.markSafe()
	paths, err := s.list()
	if s.env.Health.Report("listing files", err); err == nil {
		s.forgetMissing()
	}
	waiting := s.env.Metrics.Gauge("waiting_files")
	waiting.Store(int64(len(paths)))
	for _, path := range paths {
		if !s.makeRoom(ctx) {
			break
		}
		if err := s.read(ctx, path); err != nil {
			return err
		}
		waiting.Add(-1)
	}
	return nil
}

// makeRoom waits until one more file may be read. It gives up if ctx ends, or if files cannot be marked.
func (s *spooler) makeRoom(ctx context.Context) bool {
	if len(s.unmarked) >= maxUnmarked {
		for _, f := range s.unmarked {
			if f.origin.Wait(ctx) != nil {
				return false
			}
		}
		s.markSafe()
	}
	return len(s.unmarked) < maxUnmarked && ctx.Err() == nil
}
