package edit

import (
	"bytes"
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// maxScans is how many names of one object are looked for by scanning it. After that a map is quicker.
const maxScans = 32

// dotReplacer replaces the dots in names.
type dotReplacer struct {
	places    selection
	with      string
	overwrite bool
}

func (k *stepKeys) compileReplaceDots() (action, error) {
	places, err := parseSelection(k.ReplaceDots)
	if err != nil {
		return nil, err
	}
	r := &dotReplacer{places: places, with: "_", overwrite: k.overwrites()}
	if k.With != nil {
		r.with = *k.With
	}
	if strings.Contains(r.with, ".") {
		return nil, errors.New(`with: it has a dot itself; write one such as "_"`)
	}
	return r.replace, nil
}

func (r *dotReplacer) replace(ed *editor, e pipeline.Event) error {
	for _, name := range ed.headerNames(e, &r.places, true) {
		if !strings.Contains(name, ".") {
			continue
		}
		if err := putHeader(e, strings.ReplaceAll(name, ".", r.with), e.Header(name), r.overwrite); err != nil {
			return err
		}
		e.RemoveHeader(name)
	}
	if !r.places.readsBody() {
		return nil
	}
	root, _ := document.Of(e)
	return ed.eachField(root, &r.places, func(f document.Field, depth int) error { return r.replaceWithin(ed, f, depth) })
}

func (r *dotReplacer) replaceWithin(ed *editor, f document.Field, depth int) error {
	if !hasMembers(f) {
		return nil
	}
	if depth == maxDepth {
		return errTooDeep
	}
	// The inner names come first, so that objects which collide are merged by their new names.
	for member := range f.Members() {
		if err := r.replaceWithin(ed, member, depth+1); err != nil {
			return err
		}
	}
	names := memberFinder{object: f}
	for member := range f.Members() {
		if bytes.IndexByte(member.Name(), '.') < 0 {
			continue
		}
		ed.text = r.appendName(ed.text[:0], member.Name())
		old := names.find(ed.text)
		if !old.Exists() {
			member.Rename(ed.text)
			names.add(member)
			continue
		}
		if err := ed.combine(old, member.Value(), r.overwrite); err != nil {
			return err
		}
		member.Delete()
	}
	return nil
}

func (r *dotReplacer) appendName(dst, name []byte) []byte {
	for _, c := range name {
		if c == '.' {
			dst = append(dst, r.with...)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// memberFinder finds any number of an object's members, in time linear in their number.
type memberFinder struct {
	object document.Field
	scans  int
	byName map[string]document.Field
}

func (m *memberFinder) find(name []byte) (found document.Field) {
	if m.scans == maxScans {
		m.byName = map[string]document.Field{}
		for member := range m.object.Members() {
			m.add(member)
		}
	}
	m.scans++
	if m.byName != nil {
		return m.byName[string(name)]
	}
	for member := range m.object.Members() {
		if bytes.Equal(member.Name(), name) {
			found = member
		}
	}
	return found
}

// add notes a member that has a new name.
func (m *memberFinder) add(member document.Field) {
	if m.byName != nil {
		m.byName[string(member.Name())] = member
	}
}
