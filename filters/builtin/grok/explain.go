package grok

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// attempt is how far one pattern got in a text that it does not match.
type attempt struct {
	pattern.Progress
	// passed is the pieces before the one that failed.
	passed []piece
	failed piece
	// literals is about how many fixed characters the passed pieces have.
	literals int
}

// explain says how far the best pattern got. It quotes the patterns, and never the text.
func (w *worker) explain(text []byte) error {
	var best attempt
	bestIndex := -1
	for i, p := range w.grok.compiled {
		a := p.expansion.attempt(w.matchers[i].Explain(text))
		if bestIndex < 0 || a.beats(best) {
			best = a
			bestIndex = i
		}
	}
	if best.TextOffset == best.Start {
		return fmt.Errorf("%w; pattern %d fails at its start: %s matches nowhere", errNoMatch, bestIndex+1, best.failed)
	}
	where := fmt.Sprint("offset ", best.TextOffset)
	if best.TextOffset == len(text) {
		where += ", the end of the text"
	}
	if len(best.passed) == 0 {
		return fmt.Errorf("%w; pattern %d gets to %s: %s does not match", errNoMatch, bestIndex+1, where, best.failed)
	}
	return fmt.Errorf("%w; pattern %d gets to %s: after `%s`, %s does not match",
		errNoMatch, bestIndex+1, where, best.lastPassed(), best.failed)
}

// beats judges first by literal characters, since a piece such as %{WORD} or %{DATA} fits almost any line.
func (a attempt) beats(other attempt) bool {
	return cmp.Or(
		cmp.Compare(a.literals, other.literals),
		cmp.Compare(a.TextOffset-a.Start, other.TextOffset-other.Start),
	) > 0
}

// notLiteral finds roughly what in a regular expression does not stand for one fixed character.
var notLiteral = regexp.MustCompile(`\(\?<[^>]*>|\(\?.|\[[^\]]*\]|\{[\d,]*\}|\\\w|[\\()|?*+.^$]`)

// lastPassed returns the last reference before the failure, with the text that follows it in the same definition.
func (a attempt) lastPassed() string {
	last := len(a.passed) - 1
	source := a.passed[last].source
	if last > 0 && !a.passed[last].isReference && a.passed[last-1].owner == a.passed[last].owner {
		source = a.passed[last-1].source + source
	}
	return source
}

func (p piece) String() string { return fmt.Sprintf("`%.100s`%s", p.source, p.owner) }

// attempt puts a failure in the terms of the grok pattern.
func (x *expansion) attempt(progress pattern.Progress) attempt {
	index := x.pieceAt(progress.ExprOffset)
	for !x.pieces[index].isShown() {
		index = x.pieces[index].owner.reference
	}
	a := attempt{Progress: progress, failed: x.pieces[index]}
	a.passed = slices.DeleteFunc(slices.Clone(x.pieces[:index]), func(p piece) bool { return !p.isShown() })
	if cut := progress.ExprOffset - a.failed.offset; !a.failed.isReference && 0 < cut && cut < len(a.failed.source) {
		a.passed = append(a.passed, piece{source: a.failed.source[:cut], owner: a.failed.owner})
		a.failed.source = a.failed.source[cut:]
	}
	if next := index + 1; !a.failed.isReference && next < len(x.pieces) && x.pieces[next].owner == a.failed.owner {
		a.failed.source += x.pieces[next].source // a lone space is hard to find in a pattern
	}
	if a.TextOffset == a.Start {
		return a
	}
	for _, p := range a.passed {
		if !p.isReference {
			a.literals += len(notLiteral.ReplaceAllString(p.source, ""))
		}
	}
	return a
}

// isShown reports whether an explanation may name the piece. It looks into a definition that has captures, such as
// that of a whole log line, and takes any other, such as IP, as one piece.
func (p piece) isShown() bool { return p.owner == nil || p.owner.captures }
