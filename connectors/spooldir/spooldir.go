// Package spooldir reads finished files that are dropped into a directory.
//
// Each file is found (list.go), becomes an origin (identity.go), and is sent (read.go). Once its events are safe and
// its writer is done with it (finished.go), it is marked as completed: renamed, deleted, or noted in the tracker
// directory (mark.go). Later files are read in the meantime. The tracker directory is shared with Flume (tracker.go).
package spooldir

import (
	"context"
	_ "embed"
	"errors"
	"slices"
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
	LastLineWait   time.Duration `toml:"last_line_wait" default:"5s" min:"0s"`
	WriterWait     time.Duration `toml:"writer_wait" default:"1m" min:"0s"`
	WhenDone       string        `toml:"when_done" default:"rename" enum:"rename,delete,track"`
	TrackerDir     pipeline.Path `toml:"tracker_dir"`
	DoneSuffix     string        `toml:"done_suffix" default:".COMPLETED"`
	BadSuffix      string        `toml:"bad_suffix" default:".BAD"`
	FileHeader     string        `toml:"file_header"`
	BasenameHeader string        `toml:"basename_header"`

	UnfinishedSuffixes []string `toml:"unfinished_suffixes" default:".tmp,.temp,.part,.partial,.filepart,.crdownload,.download,.inprogress,._COPYING_"`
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
	for _, suffix := range s.UnfinishedSuffixes {
		checkSuffix("unfinished_suffixes", suffix)
	}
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

func (s *source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Bookmarked, Reads: []string{string(s.Path)}}
}

// spooler is one run of a source.
type spooler struct {
	*source
	in     pipeline.Intake
	buffer []byte

	begun    map[string]*file // by path: to be looked at again, or from earlier runs
	unmarked []*file          // in the order they were read
	flume    flumePosition
	warned   map[string]bool // paths
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	sp := &spooler{source: s, in: in, buffer: make([]byte, blockSize), begun: map[string]*file{}, warned: map[string]bool{}}
	if err := sp.restore(); err != nil {
		return err
	}
	sp.loadFlumePosition()
	err := pipeline.Poll(ctx, s.env, s.PollInterval, func() (bool, error) { return false, sp.poll(ctx) })
	if err != nil && ctx.Err() == nil {
		return err
	}
	in.Settle()
	sp.markSafe(ctx)
	for _, f := range sp.unmarked {
		sp.requeue(f)
	}
	if ctx.Err() == nil { // a drain leaves no file half read
		return nil
	}
	return sp.handBack()
}

// poll reads the files that are there now.
func (s *spooler) poll(ctx context.Context) error {
	s.markSafe(ctx)
	entries, err := s.list()
	s.env.Health.Report("listing files", err)
	s.followRenames(entries)
	if err == nil {
		s.forgetMissing()
	}
	read := map[string]bool{}
	for _, f := range s.unmarked {
		read[f.path()] = true
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return read[e.path] || !s.env.Drain && e.info != nil && age(e.info) < s.MinAge
	})
	waiting := s.env.Metrics.Gauge("waiting_files")
	waiting.Store(int64(len(entries)))
	for _, e := range entries {
		if !s.makeRoom(ctx) {
			break
		}
		switch err := s.read(ctx, e.path); {
		case err == nil:
			waiting.Add(-1)
		case errors.Is(err, errTooYoung) && !s.env.Drain: // the wait is short, and keeps the files in order
			return nil
		case errors.Is(err, errTooYoung), errors.Is(err, errBeingWritten), errors.Is(err, errModified):
			s.warnPostponed(e.path, err)
		default:
			return err
		}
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
		s.markSafe(ctx)
	}
	return len(s.unmarked) < maxUnmarked && ctx.Err() == nil
}
