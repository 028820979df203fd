// Package pattern matches users' regular expressions on bytes. It serves grok, the regex interceptors and multiline.
//
// A search finds what a plain backtracking engine would, in up to three stages. Each takes over when the one before
// reaches a limit, and all give the same answer.
//
//  1. The fast program backtracks (backtrack.go), with a number of steps in proportion to the text. It repeats a class
//     in a tight loop (span.go), and looks at the next byte to leave out what cannot match (guards.go). Starts that are
//     hopeless are skipped (starts.go, literals.go, dfa.go). Ordinary patterns never leave this stage.
//  2. The plain program backtracks too, but never tries the same instruction twice at one position (memo.go).
//  3. If that takes too much memory, all of its paths advance together, a character at a time (lockstep.go).
//
// To try several patterns on each text, as grok does, use a List.
//
// An expression that package regexp could run is always answered, in linear time. With lookaround, atomic groups,
// backreferences or huge counts, a search can end in ErrTooSlow or ErrTooDeep instead.
//
// The package is outside the compatibility promise: its API may change in any release.
package pattern

import (
	"errors"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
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
	// SaveMemory leaves out the automaton that makes a failed search quick, which may take a megabyte.
	// It is for a caller that has hundreds of patterns.
	SaveMemory bool
}

// The errors of a search.
var (
	ErrTooSlow        = errors.New("the pattern takes too long on this text; simplify it, or anchor it with ^")
	ErrTooDeep        = errors.New("the pattern backtracks too deeply on this text; simplify it")
	ErrTooManyRereads = errors.New("the pattern reads too far past each of its many matches; put a limit on its repeats, as in .{0,100}")
)

// SyntaxError is a mistake in an expression, with its place and its fix.
type SyntaxError = parse.Error

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	tree       *parse.Tree
	exprLength int
	timeout    time.Duration

	firstStage stage
	fast       *program
	plain      func() *program // compiled when it is first needed
	starts     starts
	literals   [][]byte                   // each is in every match
	dfa        func() *dfa                // nil with SaveMemory
	ranks      func() map[*parse.Node]int // for Explain
}

// Compile reads an expression. Its error is a *SyntaxError.
func Compile(expr string, options Options) (*Pattern, error) {
	read := parse.RE2
	if options.Syntax == Ruby {
		read = parse.Ruby
	}
	tree, err := read(expr, options.DotAll)
	if err != nil {
		return nil, err
	}
	fast := compileFast(tree)
	p := &Pattern{
		tree:       tree,
		exprLength: len(expr),
		timeout:    options.Timeout,
		fast:       fast,
		plain:      sync.OnceValue(func() *program { return compilePlain(tree) }),
		starts:     findStarts(tree, fast),
		literals:   requiredLiterals(tree.Root),
		ranks:      sync.OnceValue(func() map[*parse.Node]int { return rankPieces(tree.Root) }),
	}
	if !options.SaveMemory {
		p.dfa = sync.OnceValue(func() *dfa { return newDFA([]*program{fast}, p.starts.areSparse()) })
	}
	if tree.Standard && tree.Root.Contains((*parse.Node).IsEmptyLoop) {
		p.firstStage = memoStage // only the memo ends such a loop as package regexp does
	}
	return p, nil
}

// Names returns each group's name or "", starting with that of the whole match. Groups may share a name.
// The caller must not change the result.
func (p *Pattern) Names() []string { return p.tree.Names }

// Group returns the text of a match's group n, or nil if that took no part.
func Group(text []byte, match []int, n int) []byte {
	if match[2*n] < 0 {
		return nil
	}
	return text[match[2*n]:match[2*n+1]]
}
