package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

// Progress is how far a search that failed got.
type Progress struct {
	Start      int // where in the text the best attempt began
	TextOffset int // the text from Start up to here matched
	ExprOffset int // where in the expression the piece starts that did not match there; len(expr) if all matched
}

// maxExplainSteps bounds Explain, which then reports the best attempt so far.
const maxExplainSteps = 2_000_000

// Explain searches text again, more slowly, and says how far the best attempt got. That is the first to pass the most
// pieces of the expression. Distance in the text would say little, since any .* reaches the end.
// In the syntax RE2, the ExprOffset of a failure is 0 if package regexp accepts the expression.
func (m *Matcher) Explain(text []byte) Progress {
	m.begin(text)
	m.enter(memoStage)
	m.from = 0
	m.slots = resize(m.slots, m.program.slots, -1)
	t := &tracker{ranks: m.pattern.ranks()}
	m.tracker = t
	defer func() {
		m.tracker = nil
		m.end()
	}()
	for ; t.start <= len(text); t.start++ {
		if !isBoundary(text, t.start) {
			continue
		}
		found, err := m.attempt(t.start)
		if found {
			return Progress{Start: t.start, TextOffset: m.slots[1], ExprOffset: m.pattern.exprLength}
		}
		if err != nil {
			break
		}
	}
	return t.best
}

// tracker keeps the best of the failures that it is told about.
type tracker struct {
	ranks    map[*parse.Node]int
	start    int // of the present attempt
	best     Progress
	bestRank int
	atBest   bool // the last failure was the best, so a lazy repeat before it may still move it on
}

// note is told about each piece that fails. A lookaround is noted when it begins, since it has no one place of failure.
func (t *tracker) note(piece *parse.Node, pos int) {
	rank, ranked := t.ranks[piece]
	if !ranked {
		return
	}
	further := t.atBest && rank == t.bestRank && t.start == t.best.Start && pos > t.best.TextOffset
	t.atBest = rank > t.bestRank || further
	if t.atBest {
		t.bestRank = rank
		t.best = Progress{Start: t.start, TextOffset: pos, ExprOffset: piece.Offset}
	}
}

// rankPieces numbers the pieces that can fail, from 1, by how many come before them.
// Alternatives all start from the same number, and what is inside a lookaround has none.
func rankPieces(root *parse.Node) map[*parse.Node]int {
	ranks := map[*parse.Node]int{}
	var rank func(n *parse.Node, before int) (after int)
	rank = func(n *parse.Node, before int) int {
		after := before
		switch n.Kind {
		case parse.Char, parse.Assert, parse.Look, parse.Backref:
			after++
			ranks[n] = after
		case parse.Choice, parse.Condition:
			for _, sub := range n.Subs {
				after = max(after, rank(sub, before))
			}
		default:
			for _, sub := range n.Subs {
				after = rank(sub, after)
			}
		}
		return after
	}
	rank(root, 0)
	return ranks
}
