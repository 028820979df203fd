package cases

import (
	"fmt"
	"maps"
	"slices"
)

// maxDiffLines keeps a case that went wholly wrong from burying the others.
const maxDiffLines = 40

// diff returns nothing if each item is as wanted. Otherwise it shows, with a line of context on either side,
// what is missing after "-" and what came instead after "+".
func diff[W, G any](
	title string, want []W, got []G,
	accepts func(W, G) bool, showWant func(W) string, showGot func(G) string,
) []string {
	head := 0
	tail := 0
	shorter := min(len(want), len(got))
	for head < shorter && accepts(want[head], got[head]) {
		head++
	}
	if head == len(want) && head == len(got) {
		return nil
	}
	for head+tail < shorter && accepts(want[len(want)-1-tail], got[len(got)-1-tail]) {
		tail++
	}

	lines := []string{fmt.Sprintf("%s, from number %d:", title, max(head, 1))}
	if head > 0 {
		lines = append(lines, "  "+showGot(got[head-1]))
	}
	w := want[head : len(want)-tail]
	g := got[head : len(got)-tail]
	for len(w)+len(g) > 0 {
		if len(lines) > maxDiffLines {
			return append(lines, fmt.Sprintf("  and more: %d expected in all, and %d came", len(want), len(got)))
		}
		if len(w) > 0 && len(g) > 0 && accepts(w[0], g[0]) {
			lines = append(lines, "  "+showGot(g[0]))
			w = w[1:]
			g = g[1:]
			continue
		}
		surplus := len(g) - len(w)
		if surplus <= 0 {
			lines = append(lines, "- "+showWant(w[0]))
			w = w[1:]
		}
		if surplus >= 0 {
			lines = append(lines, "+ "+showGot(g[0]))
			g = g[1:]
		}
	}
	if tail > 0 {
		lines = append(lines, "  "+showGot(got[len(got)-tail]))
	}
	return lines
}

// accepts reports whether got has all that e expects.
func (e Event) accepts(got Event) bool {
	return (e.Body == nil || got.Body != nil && *e.Body == *got.Body) &&
		(!e.NoBody || got.NoBody) &&
		(e.Headers == nil || maps.Equal(e.Headers, got.Headers)) &&
		(e.Routes == nil || slices.Equal(e.Routes, got.Routes))
}
