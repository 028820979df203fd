package sandbox

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	linesPerSecond = 100
	maxLineBytes   = 2 << 10
	// keptBytes is how much of each end of a call's output goes into a trap.
	keptBytes = 2 << 10
)

// A Log takes the lines of all of a filter's instances, at a limited rate.
type Log struct {
	logger  *slog.Logger
	dropped *atomic.Int64

	mu    sync.Mutex
	since time.Time
	lines int
}

// NewLog returns a Log that writes to logger, and counts in dropped the lines that it will not.
func NewLog(logger *slog.Logger, dropped *atomic.Int64) *Log {
	return &Log{logger: logger, dropped: dropped}
}

// print logs a line as an attribute, which every handler quotes. It reports whether there is room for more.
func (l *Log) print(level slog.Level, line []byte) bool {
	ctx := context.Background()
	if !l.logger.Enabled(ctx, level) {
		return false
	}
	if !l.admit() {
		l.dropped.Add(1)
		return false
	}
	l.logger.Log(ctx, level, "filter says", "text", string(line[:min(len(line), maxLineBytes)]))
	return true
}

func (l *Log) admit() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.Sub(l.since) >= time.Second {
		l.since = now
		l.lines = 0
	}
	l.lines++
	return l.lines <= linesPerSecond
}

// output takes a guest's stdout and stderr. It logs them by line, and remembers
// how they began and ended: a panic's message may come before a long traceback.
type output struct {
	log        *Log
	line       []byte
	head, tail []byte
	cut        bool // something between head and tail is gone
}

func (o *output) write(text []byte) {
	o.remember(text)
	for len(text) > 0 {
		part, rest, ended := bytes.Cut(text, []byte("\n"))
		o.line = append(o.line, part[:min(len(part), maxLineBytes-len(o.line))]...)
		if ended && !o.flush() {
			return
		}
		text = rest
	}
}

// flush logs the current line, and reports whether there is room for more.
func (o *output) flush() bool {
	line := o.line
	o.line = o.line[:0]
	return len(line) == 0 || o.log.print(slog.LevelInfo, line)
}

func (o *output) remember(text []byte) {
	n := min(len(text), keptBytes-len(o.head))
	o.head = append(o.head, text[:n]...)
	text = text[n:]
	o.cut = o.cut || len(o.tail)+len(text) > keptBytes
	o.tail = append(o.tail, last(text)...)
	o.tail = append(o.tail[:0], last(o.tail)...)
}

func last(text []byte) []byte { return text[max(0, len(text)-keptBytes):] }

func (o *output) reset() {
	o.head = o.head[:0]
	o.tail = o.tail[:0]
	o.cut = false
}

func (o *output) String() string {
	gap := ""
	if o.cut {
		gap = "\n...\n"
	}
	return strings.TrimSpace(string(o.head) + gap + string(o.tail))
}
