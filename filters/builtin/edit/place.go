package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var errTextBody = errors.New(`the body is text, so it has no fields; parse it first, or add the step { wrap = "body.message" }`)

// parsePlace reads the name of exactly one part of an event.
func parsePlace(text string) (expression.Place, error) {
	place, err := expression.ParsePlace(text)
	if err != nil {
		return place, err
	}
	names := place.Path.Names()
	if place.IsHeader() {
		names = []string{place.Header}
	}
	for i, name := range names {
		if strings.Contains(name, "*") && !place.Quoted(i) {
			return place, fmt.Errorf(`%s has a wildcard, which only remove, keep, mask and replace_dots take; write a real * as in body["a*"]`, place)
		}
		if !place.IsHeader() && !strings.Contains(text, "["+name+"]") { // body.codes.404 must not make an array of 405
			place.Path = place.Path.WithKey(i)
		}
	}
	return place, nil
}

// isWithin reports whether a place in the body is another, or lies in it.
func isWithin(inner, outer expression.Place) bool {
	names := inner.Path.Names()
	prefix := outer.Path.Names()
	return !inner.IsHeader() && !outer.IsHeader() && len(names) >= len(prefix) && slices.Equal(names[:len(prefix)], prefix)
}

func hasMembers(f document.Field) bool {
	kind := f.Kind()
	return kind == document.Object || kind == document.Array
}

// fieldsOf returns a body that is a JSON object or array. For a body that is empty or missing, it returns a missing
// field. Any other body is errTextBody or [document.ErrBroken].
func fieldsOf(e pipeline.Event) (document.Field, error) {
	root, err := document.Of(e)
	if err == nil && hasMembers(root) {
		return root, nil
	}
	if len(bytes.TrimSpace(format.TrimBOM(e.Body()))) == 0 {
		return document.Field{}, nil
	}
	if err := document.Breakage(e.Body()); err != nil {
		return document.Field{}, err
	}
	return document.Field{}, errTextBody
}

func isPlainText(e pipeline.Event) bool {
	_, err := fieldsOf(e)
	return errors.Is(err, errTextBody)
}

var emptyObject = []byte("{}")

// fieldsToWrite is like fieldsOf, but makes an empty body an object. A missing body is a tombstone, which stays one.
func fieldsToWrite(e pipeline.Event) (document.Field, error) {
	root, err := fieldsOf(e)
	if err != nil || root.Exists() || e.Body() == nil {
		return root, err
	}
	e.SetBody(emptyObject)
	return document.Of(e)
}

// setField gives a field a value, whatever it held.
func setField(root document.Field, place expression.Place, value document.Value) error {
	if _, err := root.Set(place.Path, value); err != nil {
		return fmt.Errorf("the body has no place for %s, since a value on the way to it is not an object; rename or remove that value first", place)
	}
	return nil
}
