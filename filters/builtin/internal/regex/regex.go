// Package regex runs users' regular expressions on bytes: in linear time where the pattern allows, and otherwise
// by backtracking, under a time limit.
package regex

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Regex is safe for concurrent use. A match is a start and an end offset for each group, or -1 and -1, as in
// package regexp. Matching fails only past a limit, with an error that does not quote the text.
type Regex interface {
	Matches(text []byte) (bool, error)
	// Find returns the first match, or nil.
	Find(text []byte) ([]int, error)
	// Each calls more for every match, which it must not keep, until that returns false.
	Each(text []byte, more func(match []int) bool) error
	// Names returns each group's name or "", starting with that of the whole match.
	Names() []string
}

// Compiler is embedded in an interceptor, and gives it the key regex_timeout.
type Compiler struct {
	RegexTimeout time.Duration `toml:"regex_timeout" default:"1s" min:"10ms"`
}

// needsBacktracking finds lookaround, atomic groups and backreferences.
var needsBacktracking = regexp.MustCompile(`\(\?(<?[=!]|>)|\\[1-9]|\\k<`)

// Compile chooses the engine. Its error names the fix.
func (c Compiler) Compile(pattern string) (Regex, error) {
	re, err := regexp.Compile(pattern)
	if err == nil {
		return newLinear(re), nil
	}
	if !needsBacktracking.MatchString(pattern) {
		return nil, explain(err)
	}
	slow, err := regexp2.Compile(pattern, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, fmt.Errorf("%.200s; %s", err.Error(), escapeHint)
	}
	slow.MatchTimeout = c.RegexTimeout
	return newBacktracking(slow), nil
}

const escapeHint = `correct the pattern, or put \ before a character that is meant literally`

func explain(err error) error {
	var mistake *syntax.Error
	if !errors.As(err, &mistake) {
		return err
	}
	fix := escapeHint
	if mistake.Code == syntax.ErrInvalidRepeatOp {
		fix = "use one repeat, and write a possessive one such as a++ as (?>a+)"
	}
	return fmt.Errorf("%s: %#.80q; %s", mistake.Code, mistake.Expr, fix)
}

// Group returns the text of a match's group n, or nil if that took no part.
func Group(text []byte, match []int, n int) []byte {
	if match[2*n] < 0 {
		return nil
	}
	return text[match[2*n]:match[2*n+1]]
}
