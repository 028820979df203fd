package pattern

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// anchor says where every match of an expression starts. A greater one allows fewer places.
type anchor uint8

const (
	anywhere anchor = iota
	atLine
	atText
)

// starts finds the positions at which a match may start.
type starts struct {
	anchor anchor
	prefix []byte // every match starts with it
	first  *byteTable
	// leadingRun is the run that a span at the very start remembers, or -1. If a match fails from one position of
	// that run, it fails from all later ones: so .*x is tried once for each line.
	leadingRun int
}

func findStarts(tree *parse.Tree, fast *program) starts {
	s := starts{anchor: anchorOf(tree.Root), first: fast.first.table(), leadingRun: -1}
	in := fast.start
	for in.op == opSave {
		in = in.next
	}
	if in.op == opSpan && in.once {
		s.leadingRun = in.run
	}
	for in.op == opSave || in.op == opAssert {
		in = in.next
	}
	if in.op == opLiteral {
		s.prefix = []byte(in.literal)
	} else if s.first.only >= 0 {
		s.prefix = []byte{byte(s.first.only)}
	}
	return s
}

func anchorOf(n *parse.Node) anchor {
	switch {
	case n.Kind == parse.Assert && n.Place == parse.TextStart:
		return atText
	case n.Kind == parse.Assert && (n.Place == parse.LineStart || n.Place == parse.RubyLineStart):
		return atLine
	case n.Kind == parse.Capture, n.Kind == parse.Atomic, n.Kind == parse.Sequence && len(n.Subs) > 0:
		return anchorOf(n.Subs[0])
	case n.Kind == parse.Choice:
		weakest := atText
		for _, sub := range n.Subs {
			weakest = min(weakest, anchorOf(sub))
		}
		return weakest
	}
	return anywhere
}

// areSparse reports whether next can leap over most of a text.
func (s *starts) areSparse() bool { return s.anchor != anywhere || s.prefix != nil }

// next returns the first possible start from pos on, or -1.
func (s *starts) next(text []byte, pos int) int {
	switch {
	case pos > len(text), s.anchor == atText && pos > 0:
		return -1
	case s.anchor != anywhere:
		return s.nextLine(text, pos)
	case s.prefix != nil:
		if i := bytes.Index(text[pos:], s.prefix); i >= 0 {
			return pos + i
		}
		return -1
	}
	for ; pos <= len(text); pos++ {
		if s.first.has[byteAt(text, pos)] && isBoundary(text, pos) {
			return pos
		}
	}
	return -1
}

func (s *starts) nextLine(text []byte, pos int) int {
	for pos <= len(text) {
		atLineStart := pos == 0 || text[pos-1] == '\n'
		if atLineStart && s.first.has[byteAt(text, pos)] {
			return pos
		}
		if s.anchor == atText {
			break
		}
		pos = indexOrEnd(text, pos, '\n') + 1
	}
	return -1
}
