// Package console prints events to standard output.
package console

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

//go:embed sample.toml
var sample string

// Sink is the sink of type "console".
var Sink = pipeline.DefineSink[sink]("console", sample)

// printing keeps the lines of several sinks apart.
var printing sync.Mutex

type sink struct {
	Format string `toml:"format" default:"text" enum:"text,json"`

	out      io.Writer
	terminal bool
	encoder  format.Encoder
	lines    []byte
	visible  []byte // one line, as a terminal gets it
}

func (s *sink) Open(_ context.Context, env pipeline.Env) (err error) {
	if env.Stdout == nil {
		return errors.New("the agent was given no standard output")
	}
	file, isFile := env.Stdout.(*os.File)
	if isFile && wasClosed(file) {
		return errClosed
	}
	s.out = env.Stdout
	s.terminal = isFile && term.IsTerminal(int(file.Fd()))
	s.encoder, err = format.NewEncoder(s.Format, format.Options{})
	return err
}

// Write waits for a slow reader however long that takes: giving up would print some lines twice.
func (s *sink) Write(_ context.Context, b *pipeline.Batch) (err error) {
	s.lines = s.lines[:0]
	for e := range b.All() {
		start := len(s.lines)
		if s.lines, err = s.encoder.AppendRecord(s.lines, e); err != nil {
			return err
		}
		if s.terminal {
			s.visible = appendVisible(s.visible[:0], s.lines[start:len(s.lines)-1])
			s.lines = append(s.lines[:start], s.visible...)
			s.lines = append(s.lines, '\n')
		}
	}
	printing.Lock()
	defer printing.Unlock()
	_, err = s.out.Write(s.lines)
	return err
}

// appendVisible spells out what a terminal would obey rather than show. JSON stays JSON.
func appendVisible(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.IsControl(r) && r != '\t' || unicode.Is(unicode.Bidi_Control, r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
