package lines

import (
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// Config holds the keys of every source that reads lines. Embed it, or [Text].
type Config struct {
	MaxEventSize pipeline.Bytes `toml:"max_event_size" default:"1MiB" min:"1B" max:"128MiB"`
}

// NewSplitter returns a splitter for a stream whose next byte is at offset, the start of a line.
func (c Config) NewSplitter(offset int64) *Splitter { return Text{Config: c}.NewSplitter(offset) }

const (
	formatContainer = "container"
	formatCSV       = "csv"
)

// Text adds formats, decoding and joining to [Config]. A source that embeds it must call [Splitter.Expire] in time.
type Text struct {
	Config
	Format string `toml:"format" default:"lines" enum:"lines,container,csv"`
	// Keep names what is not to be removed or skipped.
	Keep      []string   `toml:"keep" enum:"empty_lines,cr,bom"`
	Encoding  Encoding   `toml:"encoding"`
	Multiline *Multiline `toml:"multiline"`
	CSV       *CSV       `toml:"csv"`
}

// Check implements [pipeline.Checker].
func (t Text) Check(pipeline.Env) error {
	return errors.Join(t.checkFormat(), t.Multiline.check(), t.CSV.check())
}

func (t Text) checkFormat() error {
	switch {
	case t.Format != formatCSV && t.CSV != nil:
		return pipeline.KeyErrorf("csv", `it has no effect without format = "csv"; add that, or remove it`)
	case t.Format == formatCSV && t.Multiline != nil:
		return pipeline.KeyErrorf("multiline", `with format = "csv", quotes say which lines make a record; remove it`)
	case t.Format == formatCSV && len(t.Keep) > 0:
		return pipeline.KeyErrorf("keep", `with format = "csv", events are records and not lines; remove it`)
	case t.Format == formatContainer && string(t.Encoding.orBytes().lf) != "\n":
		return pipeline.KeyErrorf("encoding", "a container runtime cannot split %s into lines; remove it", t.Encoding.name)
	}
	return nil
}

// NewSplitter returns a splitter for a stream whose next byte is at offset, the start of an event.
func (t Text) NewSplitter(offset int64) *Splitter {
	s := &Splitter{
		keys: t, limit: int(t.MaxEventSize), start: offset, consumed: offset,
		decoder: t.Encoding.newDecoder(), rule: t.Multiline,
		keepEmpty: slices.Contains(t.Keep, "empty_lines"),
		keepCR:    slices.Contains(t.Keep, "cr"), keepMark: slices.Contains(t.Keep, "bom"),
	}
	s.rawLimit = s.limit * len(s.decoder.lf)
	switch t.Format {
	case formatContainer:
		s.container = new(containerLog)
		s.rawLimit += entryFraming
	case formatCSV:
		s.csv = newCSVFile(t.CSV)
	default:
		s.verbatim = s.rule == nil && s.decoder.transformer == nil
	}
	return s
}
