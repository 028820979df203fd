package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// secrecy is a set of what steps take out of events. An event that fails must not go on with that still in it.
type secrecy uint8

const (
	hidesFields secrecy = 1 << iota
	hidesText           // even in a body that has no fields
	hidesHeaders

	hidesNothing secrecy = 0
)

// secrecy ignores mistakes in the keys, which compiling the action reports.
func (k *stepKeys) secrecy() secrecy {
	switch {
	case k.Remove != nil:
		return secrecyOf(k.Remove, hidesFields)
	case k.Mask != nil, k.Keep != nil:
		return secrecyOf(slices.Concat(k.Mask, k.Keep), hidesFields|hidesText)
	case k.Unwrap != nil:
		return secrecyOf([]string{*k.Unwrap}, hidesFields) &^ hidesHeaders
	case k.Set == nil:
		return hidesNothing
	}
	place, _ := parsePlace(*k.Set)
	source, _ := k.To.(string)
	value, err := expression.Compile(source)
	switch {
	case err != nil || !value.Obscures(place):
		return hidesNothing
	case place.IsBody():
		return hidesText
	}
	return secrecyOf([]string{*k.Set}, hidesFields)
}

func secrecyOf(places []string, inBody secrecy) (hides secrecy) {
	s, _ := parseSelection(places)
	if s.readsBody() {
		hides |= inBody
	}
	if len(s.headers) > 0 {
		hides |= hidesHeaders
	}
	return hides
}

// wraps reports whether the step may put a body of text into a field.
func (k *stepKeys) wraps() bool { return k.Wrap != nil || k.Rename != nil && *k.Rename == "body" }

// mayGoOn reports whether an event, as it came, is free of what the steps hide.
func (s secrecy) mayGoOn(e pipeline.Event) bool {
	return s == hidesNothing || s == hidesFields && isPlainText(e)
}

var errWrapsArray = errors.New(`the body is a JSON array, whose fields a later step could not hide once it is text; put { split = "body" } first`)

// checkWrap refuses to make text of a body that has fields. No later step could hide them, whether it is in this
// interceptor or in another.
func checkWrap(e pipeline.Event) error {
	root, err := fieldsOf(e)
	switch {
	case errors.Is(err, document.ErrBroken):
		return fmt.Errorf("%w; as text, it would keep fields that no later step could hide", err)
	case root.Exists() && document.StartsLikeJSON(e.Body()):
		return errWrapsArray
	}
	return nil
}

// withoutCopies makes a set that hides a field fail if the body has that field in another spelling too.
func (s *setter) withoutCopies() action {
	spellings := &selection{fields: []*segment{segmentsOf(s.place)}}
	errCopy := fmt.Errorf("the body has %s under a name with dots, or more than once, where set cannot hide it; "+
		`rename it first, as from body["a.b"] to body.a.b, or use mask`, s.place)
	return func(ed *editor, e pipeline.Event) error {
		if err := s.setJSON(ed, e); err != nil {
			return err
		}
		root, _ := document.Of(e)
		target := root.Find(s.place.Path)
		return ed.eachField(root, spellings, func(f document.Field, _ int) error {
			if f != target {
				return errCopy
			}
			return nil
		})
	}
}
