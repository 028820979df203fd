package lines

import (
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

// Multiline says which lines belong to the event before them, as those of a stack trace do.
type Multiline struct {
	// Start matches the first line of each event, and Continuation all other lines. At most one of them is set.
	Start        *Pattern `toml:"start"`
	Continuation *Pattern `toml:"continuation"`
	// End matches the last line of an event.
	End *Pattern `toml:"end"`
	// Preset names the languages whose traces are joined. It takes the place of the patterns.
	Preset []string `toml:"preset" enum:"java,python,go"`
	// Timeout is how long the stream must be quiet before its last event counts as complete.
	Timeout time.Duration `toml:"timeout" default:"1s" min:"1ms"`
}

func (m *Multiline) check() error {
	if m == nil {
		return nil
	}
	patterns := m.Start != nil || m.Continuation != nil || m.End != nil
	switch {
	case m.Start != nil && m.Continuation != nil:
		return pipeline.KeyErrorf("multiline", "give either start, a regex for the first line of an event, "+
			"or continuation, a regex for its other lines")
	case patterns && len(m.Preset) > 0:
		return pipeline.KeyErrorf("multiline", "a preset has its own patterns; remove it, or remove start, continuation and end")
	case !patterns && len(m.Preset) == 0:
		return pipeline.KeyErrorf("multiline", `give either start, continuation or end, which are regexes for an event's lines, `+
			`or a preset such as "java"`)
	}
	return nil
}

// role is what a line is to the event before it.
type role int

const (
	starts role = iota
	continues
	// mayContinue is for a line that belongs to the event only if a later line continues that.
	mayContinue
	// startsAfterAll is like starts, and says that the lines in doubt do belong to the event.
	startsAfterAll
)

// roleOf returns the role of the next line of an event, and whether that line is the last of its event.
func (m *Multiline) roleOf(line []byte, e *multilineEvent) (_ role, last bool) {
	if len(m.Preset) > 0 {
		return e.trace.next(m.Preset, line, e.body), false
	}
	last = m.End.matches(line)
	switch {
	case m.Start.matches(line), m.Continuation != nil && !m.Continuation.matches(line):
		return starts, last
	case m.Start != nil && m.End != nil && !e.open() && !e.overflow: // it is outside any start and end
		return starts, true
	}
	return continues, last
}

// keepsEmptyLines reports whether the empty lines inside an event are part of it.
func (m *Multiline) keepsEmptyLines() bool { return m.End != nil || len(m.Preset) > 0 }

// Pattern is a regular expression for a line, which may use grok's built-in patterns. It is safe for concurrent use.
type Pattern struct{ matchers *sync.Pool }

// UnmarshalText compiles the expression.
func (p *Pattern) UnmarshalText(text []byte) error {
	compiled, err := named.Compile(string(text))
	if err != nil {
		return err
	}
	p.matchers = &sync.Pool{New: func() any { return compiled.NewMatcher() }}
	return nil
}

// matches is false for a nil pattern.
func (p *Pattern) matches(line []byte) bool {
	if p == nil {
		return false
	}
	matcher := p.matchers.Get().(*pattern.Matcher)
	defer p.matchers.Put(matcher)
	found, _ := matcher.Match(line) // a line on which it runs out of steps does not match, and is still sent
	return found
}

func mustCompile(expr string) *Pattern {
	p := new(Pattern)
	if err := p.UnmarshalText([]byte(expr)); err != nil {
		panic(err)
	}
	return p
}
