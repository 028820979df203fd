package pattern

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

const (
	// maxDFAWork bounds the instructions visited to make one automaton's states, and so its time and memory.
	maxDFAWork = 4 << 20
	// maxDFACount is how far the automaton counts the characters of a span.
	maxDFACount = 4
)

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

// dfaPath is a place in the program: an instruction's id, and how many bytes of a literal or a span it has taken.
type dfaPath struct{ id, taken int32 }

// dfaState is the paths that are under way at a position. A new one may start at any position besides.
type dfaState struct {
	context context
	paths   []dfaPath
}

// dfaStates makes and numbers states. The first are those with no paths, one for each context.
type dfaStates struct {
	program       *program
	stopsWhenIdle bool
	all           []dfaState
	numbers       map[string]int
	work          int

	// The step that is being worked out.
	context   context
	b         int
	visited   []int // for each instruction, the last step that reached it
	step      int
	reached   []dfaPath
	suspected bool
}

func newDFAStates(p *program, stopsWhenIdle bool) dfaStates {
	s := dfaStates{program: p, stopsWhenIdle: stopsWhenIdle, numbers: map[string]int{}, visited: make([]int, len(p.insts))}
	for c := range contexts {
		s.number(dfaState{context: c})
	}
	return s
}

// after returns the state that follows another on the byte b, or else a verdict other than cellUnknown.
func (s *dfaStates) after(from, b, room int) (state, verdict int) {
	if s.work > maxDFAWork {
		return 0, cellSuspected
	}
	s.context = s.all[from].context
	s.b = b
	s.step++
	s.reached = s.reached[:0]
	s.suspected = false
	s.advance(s.program.start, 0)
	for _, path := range s.all[from].paths {
		s.advance(s.program.insts[path.id], int(path.taken))
	}
	switch {
	case s.suspected:
		return 0, cellSuspected
	case b == endOfText, s.stopsWhenIdle && len(s.reached) == 0:
		return 0, cellIdle
	}
	slices.SortFunc(s.reached, func(a, b dfaPath) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.taken, b.taken)) })
	state = s.number(dfaState{contextAfter(b), slices.Compact(s.reached)})
	if state >= room {
		return 0, cellSuspected
	}
	return state, cellUnknown
}

func (s *dfaStates) number(state dfaState) int {
	key := []byte{byte(state.context)}
	for _, path := range state.paths {
		key = binary.AppendUvarint(key, uint64(path.id))
		key = binary.AppendUvarint(key, uint64(path.taken))
	}
	number, found := s.numbers[string(key)]
	if !found {
		number = len(s.all)
		s.numbers[string(key)] = number
		s.all = append(s.all, dfaState{state.context, slices.Clone(state.paths)})
	}
	return number
}

func (s *dfaStates) reach(in *inst, taken int) {
	s.reached = append(s.reached, dfaPath{int32(in.id), int32(taken)})
}

// advance follows a path until it takes the byte, or cannot.
func (s *dfaStates) advance(in *inst, taken int) {
	s.work++
	if taken == 0 {
		if s.visited[in.id] == s.step {
			return
		}
		s.visited[in.id] = s.step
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
func (s *dfaStates) advanceChar(in *inst) {
	if !in.class.bytes.has(s.b) {
		return
	}
	s.reach(in.next, 0)
	if s.b >= utf8.RuneSelf {
		s.reach(in, 0)
	}
}

func (s *dfaStates) advanceSpan(in *inst, taken int) {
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
func (s *dfaStates) mayHold(place parse.Place) bool {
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
