package edit

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var null = document.Value("null")

// mover renames or copies.
type mover struct {
	from, to  expression.Place
	renames   bool
	overwrite bool

	// For a rename within one object, parent leads to that object, and newName is set.
	parent  document.Path
	newName string
	// For a rename to a field that holds the source, holders leads to each field from the source's parent up to that one.
	holders []document.Path
}

func (k *stepKeys) newMover(from string) (m *mover, err error) {
	to, isString := k.To.(string)
	if !isString {
		return nil, errors.New(`the key "to" must name a field or a header, as in to = "body.name"`)
	}
	m = &mover{overwrite: k.overwrites()}
	m.from, err = parsePlace(from)
	if err != nil {
		return nil, err
	}
	m.to, err = parsePlace(to)
	switch {
	case err != nil:
		return nil, fmt.Errorf("to: %w", err)
	case m.from.Header == m.to.Header && slices.Equal(m.from.Path.Names(), m.to.Path.Names()):
		return nil, fmt.Errorf("%s and %s are the same place; correct one of them", m.from, m.to)
	case m.to.IsBody():
		return nil, fmt.Errorf("that would replace all of the body; if you mean to, write { unwrap = %q }", m.from)
	}
	return m, nil
}

func (k *stepKeys) compileCopy() (action, error) {
	m, err := k.newMover(*k.Copy)
	switch {
	case err != nil:
		return nil, err
	case m.to.IsHeader():
		return m.toHeader, nil
	case m.from.IsHeader():
		return m.headerToField, nil
	}
	return m.copyField, nil
}

func (k *stepKeys) compileRename() (action, error) {
	m, err := k.newMover(*k.Rename)
	if err != nil {
		return nil, err
	}
	m.renames = true
	from := m.from.Path.Names()
	to := m.to.Path.Names()
	switch {
	case m.from.IsBody() && m.to.IsHeader():
		return nil, errors.New("that would leave no body; use copy")
	case m.to.IsHeader():
		return m.toHeader, nil
	case m.from.IsHeader():
		return m.headerToField, nil
	case isWithin(m.to, m.from):
		return m.moveDown, nil
	case isWithin(m.from, m.to):
		for depth := len(from) - 1; depth >= len(to); depth-- {
			m.holders = append(m.holders, document.PathOf(from[:depth]...))
		}
		return m.moveUp, nil
	case slices.Equal(from[:len(from)-1], to[:len(to)-1]):
		m.parent = document.PathOf(to[:len(to)-1]...)
		m.newName = to[len(to)-1]
		return m.renameInPlace, nil
	}
	return m.moveField, nil
}

func (m *mover) toHeader(_ *editor, e pipeline.Event) error {
	text := m.from.Text(e)
	if text == nil {
		return nil
	}
	if err := putHeader(e, m.to.Header, text, m.overwrite); err != nil {
		return fmt.Errorf("%s: %w", m.to, err)
	}
	switch {
	case !m.renames:
	case m.from.IsHeader():
		e.RemoveHeader(m.from.Header)
	default:
		_, source := m.source(e)
		source.Delete()
	}
	return nil
}

func (m *mover) headerToField(ed *editor, e pipeline.Event) error {
	text := e.Header(m.from.Header)
	if text == nil {
		return nil
	}
	root, err := fieldsToWrite(e)
	if !root.Exists() {
		return err
	}
	if !utf8.Valid(text) {
		return fmt.Errorf("%s is not UTF-8, so JSON cannot hold it; use set, with the function toBase64", m.from)
	}
	if m.renames {
		e.RemoveHeader(m.from.Header)
	}
	return m.put(ed, root, root.Quote(text))
}

// source returns the document, and the field that is about to be moved. Both are missing if the body is not JSON.
func (m *mover) source(e pipeline.Event) (root, source document.Field) {
	root, _ = document.Of(e)
	return root, root.FindToEdit(m.from.Path)
}

func (m *mover) copyField(ed *editor, e pipeline.Event) error {
	root, err := fieldsOf(e)
	if err != nil && m.from.IsBody() {
		return err
	}
	source := root.Find(m.from.Path)
	if !source.Exists() {
		return nil
	}
	return m.put(ed, root, source.Value())
}

func (m *mover) moveField(ed *editor, e pipeline.Event) error {
	root, source := m.source(e)
	if !source.Exists() {
		return nil
	}
	err := m.put(ed, root, source.Value())
	source.Delete() // only now, since it shifts the elements of an array
	return err
}

// renameInPlace keeps the field's position among the others, if it can.
func (m *mover) renameInPlace(ed *editor, e pipeline.Event) error {
	root, source := m.source(e)
	if !source.Exists() {
		return nil
	}
	parent := root.Find(m.parent)
	if parent.Kind() != document.Object || parent.Member(m.newName).Exists() {
		return m.moveField(ed, e)
	}
	source.Rename([]byte(m.newName))
	return nil
}

// moveDown puts a value below its own place, as from host to host.name.
func (m *mover) moveDown(ed *editor, e pipeline.Event) error {
	root, source := m.source(e)
	if m.from.IsBody() && !hasMembers(root) {
		return ed.wrap(e, m.to)
	}
	if !source.Exists() {
		return nil
	}
	value := source.Value()
	source.Replace(null)
	return setField(root, m.to, value)
}

// moveUp puts a value in the place of a field that holds it, as from host.name to host.
func (m *mover) moveUp(ed *editor, e pipeline.Event) error {
	root, source := m.source(e)
	if !source.Exists() {
		return nil
	}
	value := source.Value()
	outermost := source // of the fields that hold nothing else
	for _, path := range m.holders {
		holder := root.Find(path)
		if hasOthers(holder, outermost) {
			outermost.Delete()
			return m.put(ed, root, value)
		}
		outermost = holder
	}
	outermost.Replace(value)
	return nil
}

func hasOthers(holder, member document.Field) bool {
	for other := range holder.Members() {
		if other != member {
			return true
		}
	}
	return false
}

func (m *mover) put(ed *editor, root document.Field, value document.Value) error {
	old := root.FindToEdit(m.to.Path)
	if !old.Exists() {
		return setField(root, m.to, value)
	}
	return ed.combine(old, value, m.overwrite)
}
