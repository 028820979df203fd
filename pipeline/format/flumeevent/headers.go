package flumeevent

import (
	"fmt"
	"net/url"

	"github.com/sluice-stream/sluice/pipeline"
)

// overflowHeader holds the headers that an event has no room for, in the form of a URL's query.
const overflowHeader = "overflow_headers"

var tooManyHeaders = fmt.Sprintf("the sender gave the event over %d headers, so the last are packed into %s; "+
	"have it put such data in the body", pipeline.MaxHeaders, overflowHeader)

// HeaderSetter gives an event the headers that its sender sent, however many. An event with too many fails, and its
// dead letter holds them all, so the sender may be told that it has arrived.
type HeaderSetter struct {
	Event    pipeline.Event
	overflow []byte
}

// Set adds or replaces a header.
func (h *HeaderSetter) Set(name string, value []byte) {
	if h.Event.HeaderCount() < pipeline.MaxHeaders {
		h.Event.SetHeader(name, value)
	} else {
		h.pack([]byte(name), value)
	}
}

// Finish follows the last Set.
func (h *HeaderSetter) Finish() {
	if h.overflow == nil {
		return
	}
	// One header gives up its place: an earlier one of the same name, or else the last.
	var name, value []byte
	for name, value = range h.Event.Headers() {
		if string(name) == overflowHeader {
			break
		}
	}
	h.pack(name, value)
	h.Event.RemoveHeader(string(name))
	h.Event.SetHeader(overflowHeader, h.overflow)
	h.Event.Fail(tooManyHeaders)
}

func (h *HeaderSetter) pack(name, value []byte) {
	if len(h.overflow) > 0 {
		h.overflow = append(h.overflow, '&')
	}
	h.overflow = append(h.overflow, url.QueryEscape(string(name))...)
	h.overflow = append(h.overflow, '=')
	h.overflow = append(h.overflow, url.QueryEscape(string(value))...)
}
