package program

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxHeaders leaves room for those of a dead letter.
const maxHeaders = pipeline.MaxHeaders + 4

// An edit is one object of a JSON answer. What it leaves out stays as it is.
type edit struct {
	hasBody  bool
	body     []byte
	replaces [2]bool // by spelling: the event loses those of its headers that the edit lacks
	headers  []header
	channels [][]byte
	reason   []byte // for failing the event, unless nil
}

type header struct{ name, value []byte }

// headerCost is charged to a child of parent that needs a table of headers of its own.
func (d *edit) headerCost(parent pipeline.Event) int64 {
	if d.replaces == [2]bool{} {
		return 0
	}
	return 16 * int64(parent.HeaderCount())
}

// applyEdit changes only what differs, so that events go on sharing their headers.
func (f *jsonFormat) applyEdit(e pipeline.Event) {
	edit := &f.edit
	if edit.hasBody && !same(e.Body(), edit.body) {
		e.SetBody(edit.body)
	}

	f.stale = f.stale[:0]
	if edit.replaces != [2]bool{} {
		for name, value := range e.Headers() {
			listed := slices.ContainsFunc(edit.headers, func(h header) bool { return bytes.Equal(h.name, name) })
			if !listed && edit.replaces[spellingOf(name, value)] {
				f.stale = append(f.stale, name)
			}
		}
	}
	for _, name := range f.stale {
		e.RemoveHeader(borrow(name))
	}
	for _, h := range edit.headers {
		if !same(e.Header(borrow(h.name)), h.value) {
			e.SetHeader(borrow(h.name), h.value)
		}
	}
	for _, channel := range edit.channels {
		e.Route(borrow(channel))
	}
}

// same tells missing bytes from empty ones.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// borrow makes a name for an Event, which copies those that it keeps.
func borrow(name []byte) string { return unsafe.String(unsafe.SliceData(name), len(name)) }
