package pattern

import (
	"bytes"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// maxLiterals is the most texts that a search looks for before it runs the pattern.
const maxLiterals = 4

// requiredLiterals returns a few of the texts that every match holds, the likeliest to be missing first.
func requiredLiterals(root *parse.Node) (best [][]byte) {
	all := literalsIn(root)
	slices.SortStableFunc(all, func(a, b []byte) int { return rarity(b) - rarity(a) })
	for _, literal := range all {
		implied := slices.ContainsFunc(best, func(other []byte) bool { return bytes.Contains(other, literal) })
		if !implied && rarity(literal) > 0 && len(best) < maxLiterals {
			best = append(best, literal)
		}
	}
	return best
}

// literalsIn leaves off the spaces that a literal starts with, since a search for it stops at each one in the text.
func literalsIn(n *parse.Node) (literals [][]byte) {
	switch {
	case isLiteral(n):
		return literalsIn(&parse.Node{Kind: parse.Sequence, Subs: []*parse.Node{n}})
	case n.Kind == parse.Capture, n.Kind == parse.Atomic, n.Kind == parse.Repeat && n.Min > 0:
		return literalsIn(n.Subs[0])
	case n.Kind != parse.Sequence:
		return nil
	}
	for rest := n.Subs; len(rest) > 0; {
		length := slices.IndexFunc(rest, func(sub *parse.Node) bool { return !isLiteral(sub) })
		if length == 0 {
			literals = append(literals, literalsIn(rest[0])...)
			rest = rest[1:]
			continue
		}
		if length < 0 {
			length = len(rest)
		}
		literals = append(literals, bytes.TrimLeft([]byte(literalText(rest[:length])), " "))
		rest = rest[length:]
	}
	return literals
}

// rarity guesses how unlikely a literal is in a line of a log.
func rarity(literal []byte) (score int) {
	for _, b := range literal {
		switch b {
		case ' ', '.', ':', '-', '/':
			score++
		default:
			score += 3
		}
	}
	return score
}

func containsAll(text []byte, literals [][]byte) bool {
	for _, literal := range literals {
		if !bytes.Contains(text, literal) {
			return false
		}
	}
	return true
}
