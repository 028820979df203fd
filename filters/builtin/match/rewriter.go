package match

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// rewriter builds one new body at a time.
type rewriter struct {
	pieces    []piece
	text, out []byte
	copied    int // how much of text is dealt with
	limit     int // for out
	matched   bool
	tooLarge  bool
}

// start readies w for a text, to which it may add growth bytes.
func (w *rewriter) start(text []byte, growth int) {
	*w = rewriter{pieces: w.pieces, text: text, out: w.out[:0], limit: min(len(text)+growth, pipeline.MaxEventBytes)}
}

// replace writes the text before a match and then the replacement, and reports whether they fit.
func (w *rewriter) replace(match []int) bool {
	w.write(w.text[w.copied:match[0]])
	w.copied = match[1]
	w.matched = true
	for _, p := range w.pieces {
		w.write([]byte(p.text))
		if p.group >= 0 {
			w.write(pattern.Group(w.text, match, p.group))
		}
	}
	return !w.tooLarge
}

// write reports whether all that was written so far fits.
func (w *rewriter) write(text []byte) bool {
	if len(w.out)+len(text) > w.limit {
		w.tooLarge = true
	} else {
		w.out = append(w.out, text...)
	}
	return !w.tooLarge
}
