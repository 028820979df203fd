package pattern

import (
	"math/rand/v2"
	"strings"
)

// grammar is what a generator builds expressions from.
type grammar struct {
	chars   []string // each takes one character
	places  []string // each takes none
	groups  []string // openings
	looks   []string // openings of lookaround
	repeats []string
	// emptyRepeats allows repeats of what may be empty, on which engines differ.
	emptyRepeats bool
	alphabet     []string // of the texts
}

var (
	commonChars   = []string{"a", "a", "b", "c", " ", "é", `\n`, ".", ".", "[ab]", "[^a]", "[a-cé]", `[^é ]`, `\w`, `\W`, `\s`, `\S`, `\d`, "(?i:a)"}
	commonRepeats = []string{"?", "*", "*", "+", "+", "??", "*?", "*?", "+?", "{2}", "{0,2}", "{1,3}", "{2,}", "{1,2}?", "{2,}?", "{0,70}", "{5,}"}
	validText     = []string{"a", "a", "a", "b", "b", "c", " ", "\n", "é", "A", "1", "€"}
	anyText       = append([]string{"\xff", "\xc3", "\xa9", "\xe2\x82"}, validText...)

	standardGrammar = grammar{
		chars:        append([]string{"(?s:.)", "(?s:.)", `\x{FFFD}`, `\pL`}, commonChars...),
		places:       []string{"^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, ""},
		groups:       []string{"(", "(", "(?:"},
		repeats:      commonRepeats,
		emptyRepeats: true,
		alphabet:     anyText,
	}
	extendedGrammar = grammar{
		chars:    append([]string{"(?s:.)", "(?s:.)"}, commonChars...),
		places:   []string{"^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, `\A`, `\z`, "", `\1`},
		groups:   []string{"(", "(", "(?:", "(?>"},
		looks:    []string{"(?=", "(?!", "(?<=", "(?<!"},
		repeats:  append([]string{"*+", "++", "?+"}, commonRepeats...),
		alphabet: validText,
	}
	rubyGrammar = grammar{
		chars:        append([]string{"(?m:.)", "(?m:.)", `\h`, "[[:alpha:]&&[^b]]", `\R`}, commonChars...),
		places:       []string{"^", "$", `\b`, `\B`, `\A`, `\z`, `\Z`, ""},
		groups:       []string{"(", "(", "(?:", "(?:", "(?>"},
		looks:        []string{"(?=", "(?!", "(?<=", "(?<!"},
		repeats:      append([]string{"*+", "++", "?+", "{,2}"}, commonRepeats...),
		emptyRepeats: true,
		alphabet:     anyText,
	}
)

type generator struct {
	grammar
	*rand.Rand
}

func newGenerator(g grammar, seed uint64) generator {
	return generator{g, rand.New(rand.NewPCG(seed, 0))}
}

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

// text draws from a few characters only, so that long runs and near misses are common.
func (g generator) text() string {
	alphabet := []string{"a", g.pick(g.alphabet), g.pick(g.alphabet), g.pick(g.alphabet)}
	var text strings.Builder
	for range g.IntN(14) {
		text.WriteString(g.pick(alphabet))
	}
	return text.String()
}

func (g generator) expr() string {
	expr, _ := g.alternatives(g.IntN(4))
	return expr
}

func (g generator) alternatives(depth int) (expr string, mayBeEmpty bool) {
	mayBeEmpty = true
	for range 1 + g.IntN(4) {
		piece, empty := g.piece(depth)
		expr += piece
		mayBeEmpty = mayBeEmpty && empty
	}
	if g.IntN(4) > 0 {
		return expr, mayBeEmpty
	}
	other, empty := g.alternatives(depth)
	return expr + "|" + other, mayBeEmpty || empty
}

func (g generator) piece(depth int) (expr string, mayBeEmpty bool) {
	switch kind := g.IntN(10); {
	case kind == 0:
		return g.pick(g.places), true
	case kind == 1 && depth > 0 && g.looks != nil:
		body, _ := g.alternatives(depth - 1)
		return g.pick(g.looks) + body + ")", true
	case kind < 5 && depth > 0:
		expr, mayBeEmpty = g.alternatives(depth - 1)
		expr = g.pick(g.groups) + expr + ")"
	default:
		expr = g.pick(g.chars)
	}
	if g.IntN(2) == 0 || mayBeEmpty && !g.emptyRepeats {
		return expr, mayBeEmpty
	}
	repeat := g.pick(g.repeats)
	return expr + repeat, mayBeEmpty || strings.ContainsAny(repeat[:1], "?*") || strings.HasPrefix(repeat, "{0") || strings.HasPrefix(repeat, "{,")
}
