package java

import (
	"encoding/binary"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
)

// The operations of a request. README.md describes the messages.
const (
	opOpen = iota
	opWork
	opCounters
	opClose
)

// maxReply bounds what the agent reads of one reply.
const maxReply = 512 << 20

// request collects the fields of a message to the JVM.
type request []byte

func (r *request) integer(n int) { *r = binary.BigEndian.AppendUint32(*r, uint32(n)) }

func (r *request) flag(set bool) {
	if set {
		r.integer(1)
	} else {
		r.integer(0)
	}
}

func (r *request) bytes(value []byte) {
	r.integer(len(value))
	*r = append(*r, value...)
}

func (r *request) text(value string) { r.bytes([]byte(value)) }

func (r *request) table(values map[string]string) {
	r.integer(len(values))
	for key, value := range values {
		r.text(key)
		r.text(value)
	}
}

// events writes count events of b, from first on.
func (r *request) events(b *pipeline.Batch, first, count int) {
	r.integer(count)
	for i := range count {
		e := b.At(first + i)
		countAt := len(*r)
		r.integer(0)
		var headers uint32
		for name, value := range e.Headers() {
			if !pipeline.IsAgentHeader(name) {
				r.bytes(name)
				r.bytes(value)
				headers++
			}
		}
		binary.BigEndian.PutUint32((*r)[countAt:], headers)
		r.bytes(e.Body())
	}
}

var errBadReply = errors.New("the JVM sent a reply that makes no sense; a plugin may have written to the bridge's pipe")

// reply reads the fields of a message from the JVM. After a mistake it sets err, and returns zeros.
type reply struct {
	data []byte
	err  error
}

func (r *reply) more() bool { return len(r.data) > 0 }

func (r *reply) fail() {
	r.data = nil
	r.err = errBadReply
}

func (r *reply) integer() int {
	if len(r.data) < 4 {
		r.fail()
		return 0
	}
	n := int32(binary.BigEndian.Uint32(r.data))
	r.data = r.data[4:]
	return int(n)
}

func (r *reply) flag() bool { return r.integer() != 0 }

// count reads the number of the bytes or items that follow.
func (r *reply) count() int {
	n := r.integer()
	if n < 0 || n > len(r.data) {
		r.fail()
		return 0
	}
	return n
}

// bytes never returns nil, which would make a body missing.
func (r *reply) bytes() []byte {
	n := r.count()
	if n == 0 {
		return []byte{}
	}
	value := r.data[:n]
	r.data = r.data[n:]
	return value
}

func (r *reply) text() string { return string(r.bytes()) }

type header struct{ name, value []byte }

// event appends an event's headers to a list, and returns that and the body.
func (r *reply) event(headers []header) (_ []header, body []byte) {
	for range r.count() {
		name := r.bytes()
		headers = append(headers, header{name, r.bytes()})
	}
	return headers, r.bytes()
}
