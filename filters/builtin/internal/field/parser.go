package field

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var (
	errNeedsField     = errors.New("the text is JSON, but not an object; set to_field to say where it goes")
	errNeedsTextField = fmt.Errorf("%w; set text_field to keep it in a field", document.ErrNotObject)
)

// Unparsed is the field in which a parser keeps the text that it has no other field for.
const Unparsed = "unparsed"

var emptyObject = []byte("{}")

// Parser is embedded in an interceptor that turns text into fields. It has the keys of [Input], and those that say
// where the fields go.
type Parser struct {
	Input
	// ToField is the field to put them under. Without it they go to the root.
	ToField string `toml:"to_field"`
	// TextField, if set, keeps the text of a body that would otherwise be replaced, or could take no fields.
	TextField string `toml:"text_field"`
	// Overwrite lets a new field replace one that is there. Otherwise the field becomes an array of both values.
	Overwrite bool `toml:"overwrite"`

	target, textTarget document.Path
}

// Prepare checks the keys, and comes before Read and Write.
func (p *Parser) Prepare() error {
	err := errors.Join(p.Input.Prepare(), OptionalPath("to_field", p.ToField, &p.target), OptionalPath("text_field", p.TextField, &p.textTarget))
	switch {
	case err != nil:
		return err
	case p.TextField != "" && p.FromField != "":
		return pipeline.KeyErrorf("text_field", "it keeps a body that is parsed as a whole; the field that from_field names stays anyway")
	case isWithin(p.target, p.textTarget):
		return pipeline.KeyErrorf("to_field", "%s holds the text that text_field keeps; choose another name", p.textTarget)
	case isWithin(p.target, p.path) && !isWithin(p.path, p.target):
		return pipeline.KeyErrorf("to_field", "%s holds the text to parse, so it has no fields; name a field beside it, or %[1]q to replace it", p.path)
	}
	return nil
}

// PrepareBeside is like Prepare, for a parser whose fields have a usual place. Unless to_field is set, they go beside
// an input whose own name is one of leaves, and otherwise under the names of fallback. A to_field of "." is the root.
func (p *Parser) PrepareBeside(leaves []string, fallback ...string) error {
	switch p.ToField {
	case ".":
		p.ToField = ""
	case "":
		input, _ := ParsePath(p.FromField) // Prepare reports a mistake
		names := input.Names()
		if last := len(names) - 1; last > 0 && slices.Contains(leaves, names[last]) {
			fallback = names[:last]
		}
		p.ToField = document.PathOf(fallback...).String()
	}
	return p.Prepare()
}

// ReadOrDrop is like [Input.ReadIfPresent]. If it reads the whole body and that is blank, it drops the event and returns nil.
func (p *Parser) ReadOrDrop(e pipeline.Event) (text []byte, err error) {
	text, err = p.ReadIfPresent(e)
	if err == nil && p.WholeBody() && len(bytes.TrimSpace(format.TrimBOM(text))) == 0 {
		e.Drop()
		return nil, nil
	}
	return text, err
}

// Target returns the path of the field that Write puts the fields under.
func (p *Parser) Target() document.Path { return p.target }

// ReplacesInput reports whether what Write writes takes the place of the text that was read.
func (p *Parser) ReplacesInput() bool {
	return p.WholeBody() && p.TextField == "" || isWithin(p.target, p.path)
}

// isWithin reports whether a path leads to, or into, the field that another names.
func isWithin(inner, outer document.Path) bool {
	names := inner.Names()
	prefix := outer.Names()
	return len(prefix) > 0 && len(names) >= len(prefix) && slices.Equal(names[:len(prefix)], prefix)
}

// OptionalPath reads the value of a key that holds a path or is absent.
func OptionalPath(key, text string, into *document.Path) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = ParsePath(text); err != nil {
		return &pipeline.KeyError{Key: key, Err: err}
	}
	return nil
}

// Write puts what was parsed into the event. It is valid JSON, and usually an object.
//
// If the whole body was read, it becomes the body, as it does if the body is empty. Otherwise it is added to the body,
// which must be an object, and it replaces the field that was read if it has one in that place.
func (p *Parser) Write(e pipeline.Event, parsed document.Value) error {
	if p.target.IsZero() && parsed.Kind() != document.Object {
		return errNeedsField
	}
	if p.WholeBody() {
		return p.replaceBody(e, parsed)
	}
	root, err := document.ObjectOf(e)
	switch {
	case err == nil && p.FromField != "":
		return p.put(root, p.target, parsed, root.Find(p.path))
	case err == nil:
		return p.put(root, p.target, parsed, document.Field{})
	case p.FromField != "", e.Body() == nil: // a missing body is a tombstone, which must stay one
		return err
	case p.TextField == "" && len(e.Body()) > 0:
		return errNeedsTextField
	}
	return p.replaceBody(e, parsed)
}

// WriteObject is like [Parser.Write], for an object that has been built.
func (p *Parser) WriteObject(e pipeline.Event, object *Object) error {
	parsed, err := object.JSON()
	if err != nil {
		return err
	}
	return p.Write(e, parsed)
}

func (p *Parser) replaceBody(e pipeline.Event, parsed document.Value) error {
	if p.target.IsZero() && p.textTarget.IsZero() {
		e.SetBody(parsed)
		return nil
	}
	text := e.Body()
	if p.target.IsZero() {
		e.SetBody(parsed)
	} else {
		e.SetBody(emptyObject)
	}
	root, err := document.ObjectOf(e)
	if err == nil && !p.target.IsZero() {
		_, err = root.Set(p.target, parsed)
	}
	if err != nil || p.textTarget.IsZero() {
		return err
	}
	// The text was there before the parsed field, so it is the one to come first, or to be replaced.
	switch clash := root.Find(p.textTarget); {
	case clash.Exists() && p.Overwrite:
	case clash.Exists() && clash.Kind() != document.Null:
		document.KeepBothBefore(clash, root.Quote(text))
	default:
		_, err = root.Set(p.textTarget, root.Quote(text))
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
