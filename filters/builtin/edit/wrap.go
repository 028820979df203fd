package edit

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

func (k *stepKeys) compileWrap() (action, error) {
	place, err := parsePlace(*k.Wrap)
	if err != nil {
		return nil, err
	}
	if place.Path.IsZero() {
		return nil, errors.New(`name the field that is to hold the text, as in wrap = "body.message"`)
	}
	return func(ed *editor, e pipeline.Event) error {
		if root, _ := document.Of(e); root.Kind() == document.Object {
			return nil
		}
		return ed.wrap(e, place)
	}, nil
}

// wrap makes the body an object, with its text in a field.
func (ed *editor) wrap(e pipeline.Event, place expression.Place) error {
	text := e.Body()
	if text == nil {
		return nil
	}
	if err := checkWrap(e); err != nil {
		return err
	}
	e.SetBody(emptyObject)
	root, err := document.Of(e)
	if err != nil {
		return err
	}
	ed.json = jsonscan.AppendQuote(ed.json[:0], format.TrimBOM(text))
	return setField(root, place, ed.json)
}

func (k *stepKeys) compileUnwrap() (action, error) {
	place, err := parsePlace(*k.Unwrap)
	if err != nil {
		return nil, err
	}
	if place.IsBody() {
		return nil, errors.New(`name the field that is to become the body, as in unwrap = "body.message"`)
	}
	return func(_ *editor, e pipeline.Event) error {
		if text := place.Text(e); text != nil {
			e.SetBody(text)
			return nil
		}
		if _, err := fieldsOf(e); !place.IsHeader() && errors.Is(err, document.ErrBroken) {
			return err
		}
		return nil
	}, nil
}
