package regex

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// ErrTooLong says that replacements take a text past its limit.
var ErrTooLong = errors.New("the replacements make the text too long; correct the pattern")

// Rewriter replaces matches, in one text at a time. The zero value is ready, and is worth keeping for the next text.
type Rewriter struct {
	// SkipEmpty leaves out the matches that have no text.
	SkipEmpty bool

	out     []byte
	limit   int // for out
	tooLong bool
}

// ReplaceAll returns text with each match replaced, or nil if there is none. The result has at most limit bytes, and is
// valid until the next call.
func (w *Rewriter) ReplaceAll(text []byte, re Regex, with pattern.Replacement, limit int) ([]byte, error) {
	if w.out == nil {
		w.out = make([]byte, 0, 512)
	}
	w.out = w.out[:0]
	w.limit = limit
	w.tooLong = false

	copied := 0
	matched := false
	err := re.Each(text, func(match []int) bool {
		if w.SkipEmpty && match[0] == match[1] {
			return true
		}
		w.write(text[copied:match[0]])
		copied = match[1]
		matched = true
		for _, p := range with {
			w.write([]byte(p.Text))
			if p.Group >= 0 {
				w.write(pattern.Group(text, match, p.Group))
			}
		}
		return !w.tooLong
	})
	if err != nil || !matched {
		return nil, err
	}
	w.write(text[copied:])
	if w.tooLong {
		return nil, ErrTooLong
	}
	return w.out, nil
}

func (w *Rewriter) write(text []byte) {
	if len(w.out)+len(text) > w.limit {
		w.tooLong = true
	} else {
		w.out = append(w.out, text...)
	}
}
