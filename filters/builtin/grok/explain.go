package grok

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

// attempt is how far one pattern got in a text that it does not match.
type attempt struct {
	pattern.Progress
	// passed is the pieces before the one that failed.
	passed []named.Piece
	failed named.Piece
	// literals is about how many fixed characters the passed pieces have.
	literals int
	// padded is the definition whose trailing space seems to be the cause, or nil.
	padded *named.Owner
}

// explain says how far the best pattern got. It quotes the patterns, and never the text.
func (w *worker) explain(text []byte) error {
	var best attempt
	bestIndex := -1
	for i, p := range w.grok.compiled {
		a := newAttempt(p.expansion, w.matchers[i].Explain(text))
		if bestIndex < 0 || a.beats(best) {
			best = a
			bestIndex = i
		}
	}
	err := best.reason(bestIndex+1, len(text))
	if best.padded != nil {
		return fmt.Errorf("%w; the space at the end of the line%s is part of the pattern, so remove it if it is not meant", err, best.padded)
	}
	return err
}

// reason describes the attempt of the pattern with this number.
func (a attempt) reason(number, textLength int) error {
	if a.TextOffset == a.Start {
		return fmt.Errorf("%w; pattern %d fails at its start: %s matches nowhere", errNoMatch, number, describe(a.failed))
	}
	where := fmt.Sprint("offset ", a.TextOffset)
	if a.TextOffset == textLength {
		where += ", the end of the text"
	}
	if len(a.passed) == 0 {
		return fmt.Errorf("%w; pattern %d gets to %s: %s does not match", errNoMatch, number, where, describe(a.failed))
	}
	return fmt.Errorf("%w; pattern %d gets to %s: after `%s`, %s does not match",
		errNoMatch, number, where, a.lastPassed(), describe(a.failed))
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
	source := a.passed[last].Source
	if last > 0 && !a.passed[last].IsReference && a.passed[last-1].Owner == a.passed[last].Owner {
		source = a.passed[last-1].Source + source
	}
	return source
}

func describe(p named.Piece) string { return fmt.Sprintf("`%.100s`%s", p.Source, p.Owner) }

// newAttempt puts a failure in the terms of the grok pattern.
func newAttempt(x *named.Expansion, progress pattern.Progress) attempt {
	index := x.PieceAt(progress.ExprOffset)
	for !isShown(x.Pieces[index]) {
		index = x.Pieces[index].Owner.Reference
	}
	a := attempt{Progress: progress, failed: x.Pieces[index], padded: paddedAt(x, progress.ExprOffset)}
	a.passed = slices.DeleteFunc(slices.Clone(x.Pieces[:index]), func(p named.Piece) bool { return !isShown(p) })
	if cut := progress.ExprOffset - a.failed.Offset; !a.failed.IsReference && 0 < cut && cut < len(a.failed.Source) {
		a.passed = append(a.passed, named.Piece{Source: a.failed.Source[:cut], Owner: a.failed.Owner})
		a.failed.Source = a.failed.Source[cut:]
	}
	if next := index + 1; !a.failed.IsReference && next < len(x.Pieces) && x.Pieces[next].Owner == a.failed.Owner {
		a.failed.Source += x.Pieces[next].Source // a lone space is hard to find in a pattern
	}
	if a.TextOffset == a.Start {
		return a
	}
	for _, p := range a.passed {
		if !p.IsReference {
			a.literals += len(notLiteral.ReplaceAllString(p.Source, ""))
		}
	}
	return a
}

// isShown reports whether an explanation may name the piece. It looks into a definition that has captures, such as
// that of a whole log line, and takes any other, such as IP, as one piece.
func isShown(p named.Piece) bool { return p.Owner == nil || p.Owner.Captures }

// paddedAt returns the definition from a file whose trailing blanks are at this place in the expression, or have taken
// the blank that is wanted there.
func paddedAt(x *named.Expansion, offset int) *named.Owner {
	const blanks = " \t"
	index := x.PieceAt(offset)
	p := x.Pieces[index]
	rest := p.Source[min(offset-p.Offset, len(p.Source)):]
	isPadded := func(p named.Piece) bool {
		return p.IsLast && p.Owner != nil && p.Owner.Place != "" && strings.TrimRight(p.Source, blanks) != p.Source
	}
	wantsBlank := strings.IndexAny(rest, blanks) == 0 || strings.HasPrefix(rest, `\s`)
	switch {
	case isPadded(p) && strings.Trim(rest, blanks) == "":
		return p.Owner
	case wantsBlank && offset == p.Offset && index > 0 && isPadded(x.Pieces[index-1]):
		return x.Pieces[index-1].Owner
	}
	return nil
}
