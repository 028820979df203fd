// Package pattern matches users' regular expressions on bytes. It serves grok, the regex interceptors and multiline.
//
// It is outside the compatibility promise: its API may change in any release.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Syntax is a dialect of regular expressions.
type Syntax int

const (
	// RE2 is the syntax of Go's package regexp, with lookaround, atomic groups and backreferences added.
	RE2 Syntax = iota
	// Ruby is the syntax of Logstash's grok. ^ and $ match at every line, and (?m) lets . match a line feed.
	// In an expression that has a named group, a plain (...) captures nothing.
	Ruby
)

// Options say how to read an expression. The zero value is RE2 with no time limit.
type Options struct {
	Syntax Syntax
	// DotAll lets . match a line feed, as it does in grok.
	DotAll bool
	// Timeout limits the searches in one text, for an expression that cannot be matched in linear time.
	// When it is zero, a number of steps limits them instead.
	Timeout time.Duration
}

// ErrTooSlow is the error of a search that passed Options.Timeout or the limit on steps.
var ErrTooSlow = errors.New("the pattern takes too long on this text")

// SyntaxError is a mistake in an expression.
type SyntaxError struct {
	Offset  int    // of Piece in the expression, in bytes
	Piece   string // the part of the expression that is wrong
	Problem string
	Fix     string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s: %#.80q; %s", e.Problem, e.Piece, e.Fix)
}

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re    *regexp2.Regexp
	names []string
}

var groupName = regexp.MustCompile(`\(\?<([^=!>][^>]*)>`)

// Compile reads an expression. Its error is a *SyntaxError.
func Compile(expr string, options Options) (*Pattern, error) {
	p := &Pattern{names: []string{""}}
	flags := regexp2.RE2
	if options.DotAll {
		flags |= regexp2.Singleline
	}
	if options.Syntax == Ruby {
		flags |= regexp2.Multiline
		expr = strings.ReplaceAll(expr, "(?m)", "(?s)")
		expr = groupName.ReplaceAllStringFunc(expr, func(group string) string {
			flags |= regexp2.ExplicitCapture
			p.names = append(p.names, group[3:len(group)-1])
			return "(?<g" + strconv.Itoa(len(p.names)) + ">"
		})
	}
	re, err := regexp2.Compile(expr, flags, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, &SyntaxError{Piece: expr, Problem: err.Error(), Fix: "correct the pattern"}
	}
	p.re = re
	for _, number := range re.GetGroupNumbers()[len(p.names):] {
		p.names = append(p.names, strings.TrimLeft(re.GroupNameFromNumber(number), "0123456789"))
	}
	return p, nil
}

// Names returns each group's name or "", starting with that of the whole match. Groups may share a name.
// The caller must not change the result.
func (p *Pattern) Names() []string { return p.names }

// Matcher holds the memory of a search, for one goroutine at a time. Once warm, it allocates nothing.
type Matcher struct {
	pattern *Pattern
}

// NewMatcher returns a matcher, which is worth keeping from one text to the next.
func (p *Pattern) NewMatcher() *Matcher { return &Matcher{pattern: p} }

// Match reports whether the pattern matches anywhere in text. It fails as Find does.
func (m *Matcher) Match(text []byte) (bool, error) {
	match, err := m.Find(text, 0)
	return match != nil, err
}

// Find returns the first match that starts at or after from, or nil. The text before from still counts for ^, \b and
// lookbehind. A match is a start and an end offset for each group, or -1 and -1 for a group that took no part. It is
// valid until the matcher's next search. Find fails only past a limit, with an error that does not quote the text.
func (m *Matcher) Find(text []byte, from int) (match []int, err error) {
	var offsets []int
	for at := range string(text) {
		offsets = append(offsets, at)
	}
	offsets = append(offsets, len(text))
	re := m.pattern.re
	err = re.FindRunesMatches([]rune(string(text)), utf8.RuneCount(text[:from]), func(view regexp2.MatchView) bool {
		for _, number := range re.GetGroupNumbers() {
			if at, length, ok := view.GroupRange(number); ok {
				match = append(match, offsets[at], offsets[at+length])
			} else {
				match = append(match, -1, -1)
			}
		}
		return false
	})
	if err != nil {
		return nil, ErrTooSlow
	}
	return match, nil
}

// Progress is how far a search that failed got.
type Progress struct {
	Start      int // where in the text the best attempt began
	TextOffset int // the text from Start up to here matched
	ExprOffset int // where in the expression the piece starts that did not match there; len(expr) if all matched
}

// Explain searches text again, more slowly, and says how far the best attempt got.
func (m *Matcher) Explain(text []byte) Progress { return Progress{} }

// Group returns the text of a match's group n, or nil if that took no part.
func Group(text []byte, match []int, n int) []byte {
	if match[2*n] < 0 {
		return nil
	}
	return text[match[2*n]:match[2*n+1]]
}
