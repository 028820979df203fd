// Package regex gives the interceptors that run one of the user's regular expressions their key regex_timeout, and
// lets their goroutines share the expression.
package regex

import (
	"errors"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

var errTimeout = errors.New("the pattern ran out of time; simplify it or raise regex_timeout")

// Compiler is embedded in an interceptor, and gives it the key regex_timeout.
type Compiler struct {
	RegexTimeout time.Duration `toml:"regex_timeout" default:"1s" min:"10ms"`
}

// Compile reads an expression in the syntax pattern.RE2. Its error names the fix.
func (c Compiler) Compile(expr string) (Regex, error) {
	if err := named.CheckPlain(expr); err != nil {
		return Regex{}, err
	}
	p, err := pattern.Compile(expr, pattern.Options{Timeout: c.RegexTimeout})
	if err != nil {
		return Regex{}, err
	}
	return Regex{pattern: p, matchers: &sync.Pool{New: func() any { return p.NewMatcher() }}}, nil
}

// Regex has the methods of a pattern.Matcher, but is safe for concurrent use.
type Regex struct {
	pattern  *pattern.Pattern
	matchers *sync.Pool
}

// Names returns each group's name or "", starting with that of the whole match.
func (r Regex) Names() []string { return r.pattern.Names() }

// Matches reports whether there is a match anywhere in text.
func (r Regex) Matches(text []byte) (bool, error) {
	m := r.matchers.Get().(*pattern.Matcher)
	defer r.matchers.Put(m)
	found, err := m.Match(text)
	return found, namingTheKey(err)
}

// AppendFirst appends the first match to offsets, if there is one.
func (r Regex) AppendFirst(offsets []int, text []byte) ([]int, error) {
	m := r.matchers.Get().(*pattern.Matcher)
	defer r.matchers.Put(m)
	match, err := m.Find(text, 0)
	return append(offsets, match...), namingTheKey(err)
}

// Each calls more for every match, which it must not keep, until that returns false.
func (r Regex) Each(text []byte, more func(match []int) bool) error {
	m := r.matchers.Get().(*pattern.Matcher)
	defer r.matchers.Put(m)
	return namingTheKey(m.Each(text, more))
}

func namingTheKey(err error) error {
	if errors.Is(err, pattern.ErrTooSlow) {
		return errTimeout
	}
	return err
}
