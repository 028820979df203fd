package keyed

import (
	"bytes"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// Key is the compiled config key "key".
type Key struct {
	expression *expression.Expression
	evaluator  expression.Evaluator
	// blank is what the expression makes of an event with nothing in it, such as a default or a hash of nothing.
	blank []byte
}

// KeySource returns one expression for the parts of a key.
func KeySource(parts []string) string {
	source := strings.Join(parts, ", ")
	if len(parts) > 1 {
		return "[" + source + "]"
	}
	return source
}

// CompileKey compiles what [KeySource] returns.
func CompileKey(source string) (*Key, error) {
	compiled, err := expression.Compile(source)
	if err != nil {
		return nil, pipeline.KeyErrorf("key", "%w", err)
	}
	k := &Key{expression: compiled, evaluator: expression.Evaluator{Lenient: true}}
	b := pipeline.NewBatch()
	defer b.Release()
	blank, _ := k.Of(b.Add(nil)) // one that fails there has no blank
	k.blank = bytes.Clone(blank)
	return k, nil
}

// Of returns the text of an event's key. It is valid until the next call.
func (k *Key) Of(e pipeline.Event) ([]byte, error) { return k.evaluator.Text(k.expression, e) }

// IsMissing reports whether a text stands for the lack of a key. Where it is in doubt it says so, since events that
// only share that lack must never be taken for duplicates.
func (k *Key) IsMissing(text []byte) bool {
	return len(text) == 0 || string(text) == "-" || bytes.Equal(text, k.blank) || isListWithGap(text)
}

// isListWithGap reports whether a key of several parts lacks one of them.
func isListWithGap(text []byte) bool {
	if text[0] != '[' {
		return false
	}
	hasGap := false
	parts := jsonscan.Open(text, 0, jsonscan.MaxDepth)
	for parts.Next() {
		hasGap = hasGap || string(parts.Value()) == "null"
	}
	end, err := parts.End()
	return hasGap && err == nil && end == len(text)
}
