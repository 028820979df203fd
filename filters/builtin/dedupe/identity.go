package dedupe

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// identity finds an event's key. Where it is in doubt it finds none, since events that only share the lack of a key
// must never be taken for each other.
type identity struct {
	expression *expression.Expression
	evaluator  expression.Evaluator
	// blank is what the expression makes of an event with nothing in it, such as a default or a hash of nothing.
	blank []byte
}

func compileIdentity(source string) (*identity, error) {
	compiled, err := expression.Compile(source)
	if err != nil {
		return nil, err
	}
	id := &identity{expression: compiled, evaluator: expression.Evaluator{Lenient: true}}
	b := pipeline.NewBatch()
	defer b.Release()
	blank, _ := id.evaluator.Text(compiled, b.Add(nil)) // one that fails there has no blank
	id.blank = bytes.Clone(blank)
	return id, nil
}

// of returns an event's key, or nil. It is valid until the next call.
func (id *identity) of(e pipeline.Event) ([]byte, error) {
	text, err := id.evaluator.Text(id.expression, e)
	if err != nil || len(text) == 0 || string(text) == "-" || bytes.Equal(text, id.blank) || isListWithGap(text) {
		return nil, err
	}
	return text, nil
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
