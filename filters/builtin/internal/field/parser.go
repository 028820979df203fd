package field

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

var errNeedsField = errors.New("the text is JSON, but not an object; set to_field to say where it goes")

// Parser is embedded in an interceptor that turns text into fields. It has the keys of [Input], and those that say
// where the fields go.
type Parser struct {
	Input
	// ToField is the field to put them under. Without it they go to the root.
	ToField string `toml:"to_field"`
	// TextField, if set, also keeps a body that was parsed as a whole.
	TextField string `toml:"text_field"`
	// Overwrite lets a new field replace one that is there. Otherwise the field becomes an array of both values.
	Overwrite bool `toml:"overwrite"`

	target, textTarget document.Path
}

// Prepare checks the keys, and comes before Read and Write.
func (p *Parser) Prepare() error {
	var misplaced error
	if p.TextField != "" && !p.WholeBody() {
		misplaced = pipeline.KeyErrorf("text_field", "it keeps a body that is parsed as a whole; a field or a header stays anyway")
	}
	return errors.Join(p.Input.Prepare(), misplaced, OptionalPath("to_field", p.ToField, &p.target), OptionalPath("text_field", p.TextField, &p.textTarget))
}

// OptionalPath reads the value of a key that holds a path or is absent.
func OptionalPath(key, text string, into *document.Path) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = document.ParsePath(text); err != nil {
		return &pipeline.KeyError{Key: key, Err: err}
	}
	return nil
}

// Write puts what was parsed into the event. It is valid JSON, and usually an object.
//
// If the whole body was read, it becomes the body. Otherwise it is added to the body, which must be an object, and it
// replaces the field that was read if it has one in that place.
func (p *Parser) Write(e pipeline.Event, parsed document.Value) error {
	if p.target.IsZero() && parsed.Kind() != document.Object {
		return errNeedsField
	}
	if p.WholeBody() {
		return p.replaceBody(e, parsed)
	}
	root, err := document.ObjectOf(e)
	if err != nil {
		return err
	}
	var source document.Field
	if p.FromField != "" {
		source = root.Find(p.path)
	}
	return p.put(root, p.target, parsed, source)
}

func (p *Parser) replaceBody(e pipeline.Event, parsed document.Value) error {
	text := e.Body()
	if p.target.IsZero() {
		e.SetBody(parsed)
	} else {
		e.SetBody([]byte("{}"))
	}
	if p.target.IsZero() && p.textTarget.IsZero() {
		return nil
	}
	root, err := document.ObjectOf(e)
	if err == nil && !p.target.IsZero() {
		_, err = root.Set(p.target, parsed)
	}
	if err == nil && !p.textTarget.IsZero() {
		err = p.put(root, p.textTarget, jsonscan.AppendQuote(make([]byte, 0, len(text)+len(text)/8+2), text), document.Field{})
	}
	return err
}

// put adds a value at a path. It loses no field but source, unless the config says to overwrite.
func (p *Parser) put(root document.Field, path document.Path, value document.Value, source document.Field) error {
	clash := func(old document.Field, value document.Value) {
		if p.Overwrite || old == source {
			old.Replace(value)
		} else {
			document.KeepBoth(old, value)
		}
	}
	switch old := root.Find(path); {
	case old.Kind() == document.Missing, old.Kind() == document.Null:
		_, err := root.Set(path, value)
		return err
	case old.Kind() == document.Object && value.Kind() == document.Object && old != source:
		old.Merge(value, clash)
	default:
		clash(old, value)
	}
	return nil
}
