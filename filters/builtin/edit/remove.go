package edit

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

func (k *stepKeys) compileRemove() (action, error) {
	s, err := parseSelection(k.Remove)
	if err != nil {
		return nil, err
	}
	if s.wholeBody {
		return nil, errors.New(`write "body.*" to remove every field, or use drop to remove the event`)
	}
	// To remove "log" must not lose "log.level".
	for _, last := range s.fields {
		for last.next != nil {
			last = last.next
		}
		last.whole = true
	}
	return s.remove, nil
}

func (s *selection) remove(ed *editor, e pipeline.Event) error {
	for _, name := range ed.headerNames(e, s, true) {
		e.RemoveHeader(name)
	}
	if !s.readsBody() {
		return nil
	}
	root, err := fieldsOf(e)
	if errors.Is(err, document.ErrBroken) { // it may hold the fields
		return err
	}
	return ed.eachField(root, s, deleteField)
}

func deleteField(f document.Field, _ int) error {
	f.Delete()
	return nil
}

func (k *stepKeys) compileKeep() (action, error) {
	s, err := parseSelection(k.Keep)
	return s.keep, err
}

// keep leaves the headers alone if it names none, and likewise the body.
func (s *selection) keep(ed *editor, e pipeline.Event) error {
	for _, name := range ed.headerNames(e, s, false) {
		e.RemoveHeader(name)
	}
	if s.wholeBody || len(s.fields) == 0 {
		return nil
	}
	root, err := fieldsOf(e)
	if root.Exists() {
		_, err = ed.walk(root, s.fields, 0, &visitor{deleteOthers: true})
	}
	return err
}
