package edit

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// maxCombined bounds the bytes that collisions rewrite in one event. Each one rewrites all that its field holds by
// then, so many on one field would take quadratic time.
const maxCombined = 32 << 20

var (
	errHeaderTaken = errors.New("the header has another value already; add overwrite = true to the step to replace it")
	errCollisions  = fmt.Errorf("keeping both values of the fields that collide takes more than %d MiB; add overwrite = true to the step", maxCombined>>20)
)

// combine puts a value in a field that has one. Unless told to overwrite, it keeps both, as the parsers do.
func (ed *editor) combine(old document.Field, value document.Value, overwrite bool) error {
	switch {
	case overwrite, old.Kind() == document.Null:
		old.Replace(value)
	case old.Kind() != document.Object || value.Kind() != document.Object:
		ed.keepBoth(old, value)
	case ed.mayRewrite(old):
		old.Merge(value, ed.keepBoth)
	}
	if ed.combined > maxCombined {
		return errCollisions
	}
	return nil
}

func (ed *editor) keepBoth(old document.Field, value document.Value) {
	if ed.mayRewrite(old) {
		document.KeepBoth(old, value)
	}
}

// mayRewrite counts a field towards maxCombined.
func (ed *editor) mayRewrite(f document.Field) bool {
	if ed.combined <= maxCombined {
		ed.combined += len(f.Value())
	}
	return ed.combined <= maxCombined
}

// putHeader sets a header. It cannot keep two values, so it fails rather than lose one unasked.
func putHeader(e pipeline.Event, name string, value []byte, overwrite bool) error {
	old := e.Header(name)
	if !overwrite && len(old) > 0 && !bytes.Equal(old, value) {
		return errHeaderTaken
	}
	e.SetHeader(name, value)
	return nil
}
