package pattern

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// maxDFACount is how far the automaton counts the characters of a span.
const maxDFACount = 4

// context is what the automaton knows about the byte before a position.
type context uint8

const (
	afterNothing context = iota
	afterLineFeed
	afterWord
	afterNonASCII
	afterOther
	contexts
)

var wordBytes = newClass(parse.Set{{Lo: '0', Hi: '9'}, {Lo: 'A', Hi: 'Z'}, {Lo: '_', Hi: '_'}, {Lo: 'a', Hi: 'z'}}).bytes

func contextAt(text []byte, pos int) context {
	if pos == 0 {
		return afterNothing
	}
	return contextAfter(int(text[pos-1]))
}

func contextAfter(b int) context {
	switch {
	case b == '\n':
		return afterLineFeed
	case b >= utf8.RuneSelf:
		return afterNonASCII
	case wordBytes.has(b):
		return afterWord
	}
	return afterOther
}

// dfaPath is a place in a program: an instruction's id, and how many bytes of a literal or a span it has taken.
type dfaPath struct{ id, taken int32 }

// dfaStep moves the paths of a program over one byte.
type dfaStep struct {
	context   context
	b         int
	number    int   // of this step
	visited   []int // for each instruction, the number of the last step that reached it
	work      int   // the visits of all steps
	reached   []dfaPath
	suspected bool
}

// take moves paths, and a new one from the start, over b. It returns where they get, in order, unless one may have matched.
func (s *dfaStep) take(p *program, paths []dfaPath, before context, b int) (reached []dfaPath, suspected bool) {
	*s = dfaStep{context: before, b: b, number: s.number + 1, visited: s.visited, work: s.work}
	if len(s.visited) < len(p.insts) {
		s.visited = make([]int, len(p.insts))
	}
	s.advance(p.start, 0)
	for _, path := range paths {
		s.advance(p.insts[path.id], int(path.taken))
	}
	slices.SortFunc(s.reached, func(a, b dfaPath) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.taken, b.taken)) })
	return slices.Compact(s.reached), s.suspected
}

func (s *dfaStep) reach(in *inst, taken int) {
	s.reached = append(s.reached, dfaPath{int32(in.id), int32(taken)})
}

// advance follows a path until it takes the byte, or cannot.
func (s *dfaStep) advance(in *inst, taken int) {
	s.work++
	if taken == 0 {
		if s.visited[in.id] == s.number {
			return
		}
		s.visited[in.id] = s.number
	}
	switch {
	case in.op == opMatch, in.op == opBackref:
		s.suspected = true
	case in.op == opLiteral && taken == len(in.literal):
		s.advance(in.next, 0)
	case in.op == opLiteral:
		if int(in.literal[taken]) == s.b {
			s.reach(in, taken+1)
		}
	case in.op == opChar:
		s.advanceChar(in)
	case in.op == opSpan:
		s.advanceSpan(in, taken)
	case in.op == opMark && in.alt != nil:
		s.advance(in.alt, 0)
	case in.op == opAssert && !s.mayHold(in.place):
	default:
		for _, next := range in.successors() {
			s.advance(next, 0)
		}
	}
}

// advanceChar takes any number of bytes beyond ASCII for one character.
func (s *dfaStep) advanceChar(in *inst) {
	if !in.class.bytes.has(s.b) {
		return
	}
	s.reach(in.next, 0)
	if s.b >= utf8.RuneSelf {
		s.reach(in, 0)
	}
}

func (s *dfaStep) advanceSpan(in *inst, taken int) {
	enough := min(in.min, maxDFACount)
	if taken >= enough {
		s.advance(in.next, 0)
	}
	switch {
	case !in.class.bytes.has(s.b):
	case in.max > maxDFACount || !in.class.asciiOnly:
		s.reach(in, min(taken+1, enough))
	case taken < in.max:
		s.reach(in, taken+1)
	}
}

// mayHold judges a place by the bytes on either side of it.
func (s *dfaStep) mayHold(place parse.Place) bool {
	switch place {
	case parse.TextStart:
		return s.context == afterNothing
	case parse.LineStart, parse.RubyLineStart:
		return s.context == afterNothing || s.context == afterLineFeed
	case parse.TextEnd:
		return s.b == endOfText
	case parse.LineEnd, parse.LastLineEnd:
		return s.b == endOfText || s.b == '\n'
	case parse.WordBoundary, parse.NotWordBoundary:
		unknown := s.context == afterNonASCII || nonASCIIBytes.has(s.b)
		boundary := (s.context == afterWord) != wordBytes.has(s.b)
		return unknown || boundary == (place == parse.WordBoundary)
	}
	return true
}
