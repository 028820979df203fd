package program

import (
	"bytes"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
)

// maxHeaders leaves room for those of a dead letter.
const maxHeaders = pipeline.MaxHeaders + 8

// An edit is one object of a JSON answer. What it leaves out stays as it is.
type edit struct {
	hasBody  bool
	body     []byte
	replaces [2]bool // by stringEncoding: the event loses those of its headers that the edit lacks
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
func (p *jsonProtocol) applyEdit(e pipeline.Event) {
	edit := &p.edit
	if edit.hasBody && !same(e.Body(), edit.body) {
		e.SetBody(edit.body)
	}

	if edit.replaces != [2]bool{} {
		p.replaceHeaders(e)
	}
	for _, channel := range edit.channels {
		e.Route(borrow(channel))
	}
}

// replaceHeaders gives e the headers of the edit.
func (p *jsonProtocol) replaceHeaders(e pipeline.Event) {
	changed := make(map[string][]byte, len(p.edit.headers))
	for _, h := range p.edit.headers {
		changed[borrow(h.name)] = h.value
	}
	p.stale = p.stale[:0]
	for name, value := range e.Headers() {
		wanted, listed := changed[string(name)]
		switch {
		case listed && bytes.Equal(wanted, value):
			delete(changed, string(name))
		case !listed && p.edit.replaces[encodingOf(name, value)]:
			p.stale = append(p.stale, name)
		}
	}
	for _, name := range p.stale {
		e.RemoveHeader(borrow(name))
	}
	for _, h := range p.edit.headers {
		if value, ok := changed[string(h.name)]; ok {
			e.SetHeader(borrow(h.name), value)
		}
	}
}

// same tells missing bytes from empty ones.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// borrow makes a name for an Event, which copies those that it keeps.
func borrow(name []byte) string { return unsafe.String(unsafe.SliceData(name), len(name)) }
