package parse

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// extensions finds lookaround, atomic groups and backreferences.
var extensions = regexp.MustCompile(`\(\?(<?[=!]|>)|\\[1-9]|\\k<`)

// RE2 reads the syntax of package regexp, with lookaround, atomic groups and backreferences added. Its error is an *Error.
func RE2(expr string, dotAll bool) (*Tree, error) {
	mode := syntax.Perl
	if dotAll {
		mode |= syntax.DotNL
	}
	re, err := syntax.Parse(expr, mode)
	switch {
	case err == nil:
		return standardTree(re), nil
	case extensions.MatchString(expr):
		return read(parser{expr: expr, flags: flags{dotAll: dotAll}})
	}
	return nil, standardError(expr, err)
}

func standardError(expr string, err error) error {
	mistake := &syntax.Error{Code: syntax.ErrInternalError, Expr: expr}
	errors.As(err, &mistake)
	fix := escapeHint
	if mistake.Code == syntax.ErrInvalidRepeatOp {
		fix = "use one repeat, and write a possessive one such as a++ as (?>a+)"
	}
	return &Error{Offset: max(0, strings.Index(expr, mistake.Expr)), Piece: mistake.Expr, Problem: mistake.Code.String(), Fix: fix}
}

func standardTree(re *syntax.Regexp) *Tree {
	tree := &Tree{Root: convert(re), Names: re.CapNames(), Standard: true}
	if tree.Root.Contains((*Node).IsEmptyLoop) {
		// What such a loop matches depends on the very shape of the program, and package regexp compiles this one.
		tree.Root = convert(re.Simplify())
	}
	return tree
}

var standardPlaces = map[syntax.Op]Place{
	syntax.OpBeginText:      TextStart,
	syntax.OpEndText:        TextEnd,
	syntax.OpBeginLine:      LineStart,
	syntax.OpEndLine:        LineEnd,
	syntax.OpWordBoundary:   WordBoundary,
	syntax.OpNoWordBoundary: NotWordBoundary,
}

func convert(re *syntax.Regexp) *Node {
	var subs []*Node
	for _, sub := range re.Sub {
		subs = append(subs, convert(sub))
	}
	repeat := func(least, most int) *Node {
		if most < 0 {
			most = Unbounded
		}
		return &Node{Kind: Repeat, Subs: subs, Min: least, Max: most, Lazy: re.Flags&syntax.NonGreedy != 0}
	}
	switch re.Op {
	case syntax.OpNoMatch:
		return &Node{Kind: Char}
	case syntax.OpLiteral:
		return convertLiteral(re)
	case syntax.OpCharClass:
		return &Node{Kind: Char, Set: fromPairs(re.Rune)}
	case syntax.OpAnyChar:
		return &Node{Kind: Char, Set: anyChar}
	case syntax.OpAnyCharNotNL:
		return &Node{Kind: Char, Set: notLineFeed}
	case syntax.OpEmptyMatch, syntax.OpConcat:
		return sequence(subs...)
	case syntax.OpAlternate:
		return choice(subs...)
	case syntax.OpCapture:
		return &Node{Kind: Capture, Subs: subs, Groups: []int{re.Cap}}
	case syntax.OpQuest:
		return repeat(0, 1)
	case syntax.OpStar:
		return repeat(0, Unbounded)
	case syntax.OpPlus:
		return repeat(1, Unbounded)
	case syntax.OpRepeat:
		return repeat(re.Min, re.Max)
	}
	return &Node{Kind: Assert, Place: standardPlaces[re.Op], Set: asciiClasses["word"]}
}

func convertLiteral(re *syntax.Regexp) *Node {
	var chars []*Node
	for _, r := range re.Rune {
		set := single(r)
		if re.Flags&syntax.FoldCase != 0 {
			set = set.fold()
		}
		chars = append(chars, &Node{Kind: Char, Set: set})
	}
	return sequence(chars...)
}
