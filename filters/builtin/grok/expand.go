package grok

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
)

const (
	maxExpansion = 1 << 20
	maxNesting   = 100
)

var errTooLong = errors.New("it expands to more than 1 MiB; split it into several patterns")

// reference finds %{PATTERN:name:type=definition}, in which all but PATTERN may be missing. It also finds each escape,
// so that \% starts no reference.
var reference = regexp.MustCompile(`(?s)\\.|%\{` +
	`(?<pattern>\d*[A-Za-z_]\w*)` +
	`(?<capture>:[^:={}]+(?::\w+)?)?` +
	`(?:=(?<definition>(?:[^{}\\]|\\.|\{[^{}]*\})+))?` +
	`(?<end>\}?)`)

// expansion is a grok pattern as a regular expression, in which %{PATTERN:name:type} is the group (?<PATTERN:name:type>...).
type expansion struct {
	known definitions
	expr  []byte
	// pieces leads from a place in expr back to what the user wrote. It is in the order of expr.
	pieces []piece
}

// piece is a reference, or the text between two.
type piece struct {
	offset      int // in the expression
	source      string
	isReference bool
	owner       *owner // nil in the pattern itself
}

// owner is a definition that is being expanded.
type owner struct {
	name, place string
	reference   int // the index of the piece that refers to it
	captures    bool
	outer       *owner
}

// String says where a piece is, as the end of a phrase.
func (o *owner) String() string {
	switch {
	case o == nil:
		return ""
	case o.place == "":
		return " in " + o.name
	}
	return fmt.Sprintf(" in %s (%s)", o.name, o.place)
}

func (o *owner) names() (names []string) {
	for ; o != nil; o = o.outer {
		names = append(names, o.name)
	}
	return names
}

func expand(pattern string, known definitions) (*expansion, error) {
	x := &expansion{known: known}
	return x, x.add(pattern, nil)
}

func (x *expansion) add(text string, in *owner) error {
	copied := 0
	for _, at := range findReferences(text) {
		x.addLiteral(text[copied:at[0]], in)
		copied = at[1]
		if err := x.addReference(text[at[0]:at[1]], in); err != nil {
			return err
		}
	}
	x.addLiteral(text[copied:], in)
	if len(x.expr) > maxExpansion {
		return errTooLong
	}
	return nil
}

func findReferences(text string) [][]int {
	if !strings.Contains(text, "%{") {
		return nil
	}
	return slices.DeleteFunc(reference.FindAllStringIndex(text, -1), func(at []int) bool { return text[at[0]] == '\\' })
}

func (x *expansion) addLiteral(text string, in *owner) {
	if text != "" {
		x.pieces = append(x.pieces, piece{offset: len(x.expr), source: text, owner: in})
		x.expr = append(x.expr, text...)
	}
}

func (x *expansion) addReference(source string, in *owner) error {
	parts := reference.FindStringSubmatch(source)
	name := parts[1]
	capture := parts[2]
	inline := parts[3]
	closed := parts[4] != ""
	if inline != "" {
		x.known[name] = definition{text: inline}
	}
	definition, known := x.known[name]
	outer := in.names()
	switch {
	case !closed:
		return fmt.Errorf("%.80q%s is not closed; write %%{PATTERN}, %%{PATTERN:name} or %%{PATTERN:name:type}", source, in)
	case strings.ContainsAny(capture, ">)"):
		return fmt.Errorf("the name in %.80q%s holds > or ); choose another", source, in)
	case !known && in != nil:
		return fmt.Errorf("%s: %w", strings.TrimSpace(in.String()), x.known.unknown(name))
	case !known:
		return x.known.unknown(name)
	case slices.Contains(outer, name):
		return fmt.Errorf("the pattern %s contains itself%s; change its definition", name, in)
	case len(outer) == maxNesting:
		return fmt.Errorf("its definitions are nested more than %d deep; use fewer levels", maxNesting)
	}

	inner := &owner{name: name, place: definition.place, reference: len(x.pieces), outer: in}
	x.pieces = append(x.pieces, piece{offset: len(x.expr), source: source, isReference: true, owner: in})
	if capture == "" {
		x.expr = append(x.expr, "(?:"...)
	} else {
		x.expr = append(x.expr, "(?<"+name+capture+">"...)
	}
	err := x.add(definition.text, inner)
	x.expr = append(x.expr, ')')
	if in != nil && (capture != "" || inner.captures) {
		in.captures = true
	}
	return err
}

// pieceAt returns the index of the piece that made this place in the expression. There must be a piece.
func (x *expansion) pieceAt(offset int) int {
	return sort.Search(len(x.pieces), func(i int) bool { return x.pieces[i].offset > offset }) - 1
}
