package named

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
	`(?<capture>:[^:={}]*(?::\w*)?)? *` +
	`(?:=(?<definition>(?:[^{}\\]|\\.|\{[^{}]*\})+))?` +
	`(?<end>\}?)`)

// Expansion is a grok pattern as a regular expression, in which %{PATTERN:name:type} is the group (?<PATTERN:name:type>...).
type Expansion struct {
	known Definitions
	Expr  []byte
	// Pieces leads from a place in Expr back to what the user wrote. It is in the order of Expr.
	Pieces []Piece
}

// Piece is a reference, or the text between two.
type Piece struct {
	Offset      int // in the expression
	Source      string
	IsReference bool
	Owner       *Owner // nil in the pattern itself
	// IsLast says that it is the text after the last reference of its pattern or definition.
	IsLast bool
}

// Owner is a definition that is being expanded.
type Owner struct {
	name      string
	Place     string // as in its Definition
	Reference int    // the index of the piece that refers to it
	Captures  bool
	outer     *Owner
}

// String says where a piece is, as the end of a phrase.
func (o *Owner) String() string {
	switch {
	case o == nil:
		return ""
	case o.Place == "":
		return " in " + o.name
	}
	return fmt.Sprintf(" in %s (%s)", o.name, o.Place)
}

func (o *Owner) names() (names []string) {
	for ; o != nil; o = o.outer {
		names = append(names, o.name)
	}
	return names
}

// Expand replaces the references in a pattern. It adds to known the definitions that the pattern makes itself.
func Expand(pattern string, known Definitions) (*Expansion, error) {
	x := &Expansion{known: known}
	return x, x.add(pattern, nil)
}

func (x *Expansion) add(text string, in *Owner) error {
	copied := 0
	for _, at := range findReferences(text) {
		x.addLiteral(text[copied:at[0]], in, false)
		copied = at[1]
		if err := x.addReference(text[at[0]:at[1]], in); err != nil {
			return err
		}
	}
	x.addLiteral(text[copied:], in, true)
	if len(x.Expr) > maxExpansion {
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

func (x *Expansion) addLiteral(text string, in *Owner, isLast bool) {
	if text != "" {
		x.Pieces = append(x.Pieces, Piece{Offset: len(x.Expr), Source: text, Owner: in, IsLast: isLast})
		x.Expr = append(x.Expr, text...)
	}
}

func (x *Expansion) addReference(source string, in *Owner) error {
	parts := reference.FindStringSubmatch(source)
	name := parts[1]
	capture := tidyCapture(parts[2])
	inline := parts[3]
	closed := parts[4] != ""
	if inline != "" {
		x.known[name] = Definition{Text: inline}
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

	inner := &Owner{name: name, Place: definition.Place, Reference: len(x.Pieces), outer: in}
	x.Pieces = append(x.Pieces, Piece{Offset: len(x.Expr), Source: source, IsReference: true, Owner: in})
	if capture == "" {
		x.Expr = append(x.Expr, "(?:"...)
	} else {
		x.Expr = append(x.Expr, "(?<"+name+capture+">"...)
	}
	err := x.add(definition.Text, inner)
	x.Expr = append(x.Expr, ')')
	if in != nil && (capture != "" || inner.Captures) {
		in.Captures = true
	}
	return err
}

// tidyCapture drops an empty name or type from ":name:type", as Logstash does.
func tidyCapture(capture string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(capture, ":"), ":")
	if strings.TrimSpace(name) == "" {
		return ""
	}
	return strings.TrimSuffix(capture, ":")
}

// PieceAt returns the index of the piece that made this place in the expression. There must be a piece.
func (x *Expansion) PieceAt(offset int) int {
	return sort.Search(len(x.Pieces), func(i int) bool { return x.Pieces[i].Offset > offset }) - 1
}
