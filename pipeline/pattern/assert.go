package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

// holds judges an opAssert or an opPeek.
func (m *Matcher) holds(in *inst, pos int) bool {
	text := m.text
	if in.op == opPeek && in.backward {
		return (in.class.widthBefore(text, pos) > 0) != in.negated
	}
	if in.op == opPeek {
		return (in.class.widthAt(text, pos) > 0) != in.negated
	}
	switch in.place {
	case parse.TextStart:
		return pos == 0
	case parse.TextEnd:
		return pos == len(text)
	case parse.LastLineEnd:
		return pos == len(text) || pos == len(text)-1 && text[pos] == '\n'
	case parse.LineStart:
		return pos == 0 || text[pos-1] == '\n'
	case parse.RubyLineStart:
		return pos == 0 || text[pos-1] == '\n' && pos < len(text)
	case parse.LineEnd:
		return pos == len(text) || text[pos] == '\n'
	case parse.SearchStart:
		return pos == m.from
	}
	boundary := (in.class.widthBefore(text, pos) > 0) != (in.class.widthAt(text, pos) > 0)
	return boundary == (in.place == parse.WordBoundary)
}
