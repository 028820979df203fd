package guard

import (
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("the module is damaged or cut short; build or copy it again")

// A reader decodes the binary format. Its first error sticks and ends the input,
// so callers check once, when they are done.
type reader struct {
	data []byte
	pos  int
	err  error
}

func (r *reader) more() bool { return r.pos < len(r.data) }

func (r *reader) rest() []byte { return r.data[r.pos:] }

// fail records err, if it is not nil.
func (r *reader) fail(err error) {
	if r.err == nil && err != nil {
		r.err = err
		r.pos = len(r.data)
	}
}

// finish returns the first error. Input left unread is one.
func (r *reader) finish() error {
	if r.more() {
		r.fail(errDamaged)
	}
	return r.err
}

func (r *reader) byte() byte {
	if !r.more() {
		r.fail(errDamaged)
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) skip(n int) {
	if n > len(r.rest()) {
		r.fail(errDamaged)
		return
	}
	r.pos += n
}

func (r *reader) u32() uint32 {
	v, n := binary.Uvarint(r.rest())
	if n <= 0 || v > 1<<32-1 {
		r.fail(errDamaged)
		return 0
	}
	r.pos += n
	return uint32(v)
}

// skipNumber skips a LEB128 number of any width and sign.
func (r *reader) skipNumber() {
	for r.byte() >= 0x80 {
		continue
	}
}

// count reads the length of a vector, whose items take at least a byte each.
func (r *reader) count() int {
	n := r.u32()
	if uint64(n) > uint64(len(r.rest())) {
		r.fail(errDamaged)
		return 0
	}
	return int(n)
}

// bytes reads a vector of bytes.
func (r *reader) bytes() []byte {
	n := r.count()
	r.pos += n
	return r.data[r.pos-n : r.pos]
}

// limits reads the size range of a table or memory. No maximum reads as the largest.
func (r *reader) limits() (least, most uint32) {
	switch r.byte() {
	case 0:
		return r.u32(), 1<<32 - 1
	case 1:
		return r.u32(), r.u32()
	}
	r.fail(unsupported("shared or 64-bit memory"))
	return 0, 0
}

func appendU32(b []byte, v uint32) []byte { return binary.AppendUvarint(b, uint64(v)) }

func appendBytes(b, content []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(content))), content...)
}

// appendConst appends an i32.const of v, which is not negative.
func appendConst(b []byte, v int) []byte {
	b = append(b, opI32Const)
	for ; v >= 0x40; v >>= 7 {
		b = append(b, byte(v)|0x80)
	}
	return append(b, byte(v))
}
