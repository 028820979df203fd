// Package document reads and edits the fields of an event's JSON body.
//
// Filters that follow one another share one index of the body, which is made once and only as deep as they look, and
// one list of edits. The body is printed once, when a channel or another kind of filter needs its bytes. What no edit
// touched is copied as it is, so the order of keys, white space and the spelling of numbers survive.
//
// An object may have a name twice. The last one is then the field, as for most readers of JSON.
//
// Like its parent, this package is outside the compatibility promise.
package document

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// Why an event has no document, or none with named fields.
var (
	ErrNotJSON   = errors.New("the body is not valid JSON")
	ErrNotObject = errors.New("the body is not a JSON object")
)

// Shared is embedded in a filter that takes part in the sharing. Such a filter uses a batch on one goroutine only.
// It may call any method of an event: one that needs the body's bytes prints them.
type Shared struct{}

// TakesDrafts tells the agent not to print the documents before it calls the filter.
func (Shared) TakesDrafts() {}

// Of returns the whole of an event's body as a field. It and the fields in it are valid until the filter returns, or
// calls the event's SetBody or Restore. Edits are undone with the event's other edits, as when it fails.
func Of(e pipeline.Event) (Field, error) {
	event := flat.Event(e)
	t := treeOf(event)
	if draft, ok := event.Draft(); ok {
		return Field{event, t, t.rewind(draft)}, nil
	}
	body := e.Body()
	start := jsonscan.SkipSpace(body, len(body)-len(format.TrimBOM(body)))
	if start == len(body) {
		return Field{}, ErrNotJSON
	}
	root, ok := t.parse(event.Data(), event.BodyStart(), uint32(start), uint32(len(body)))
	if !ok {
		return Field{}, ErrNotJSON
	}
	event.SetDraft(t.firstRevision(root))
	return Field{event, t, root}, nil
}

// ObjectOf is like [Of], for a body that must be an object.
func ObjectOf(e pipeline.Event) (Field, error) {
	root, err := Of(e)
	if err == nil && root.Kind() == Object {
		return root, nil
	}
	if err != nil {
		body := format.TrimBOM(e.Body())
		if start := jsonscan.SkipSpace(body, 0); start < len(body) && body[start] == '{' {
			return Field{}, err
		}
	}
	return Field{}, ErrNotObject
}

func treeOf(e flat.Event) *tree {
	drafts := e.Drafts()
	if *drafts == nil {
		*drafts = newTree()
	}
	return (*drafts).(*tree)
}
