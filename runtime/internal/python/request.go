package python

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
)

// Requests and answers are in version 2 of the format of Python's module marshal, which is the quickest way for the
// interpreter to turn values into bytes and back. Each value starts with one of these tags.
const (
	tagNone     = 'N'
	tagEllipsis = '.'
	tagFalse    = 'F'
	tagTrue     = 'T'
	tagInt32    = 'i'
	tagInt64    = 'I' // only in answers
	tagLong     = 'l' // a count of digits, negative for a negative number, then digits of 15 bits, the lowest first
	tagFloat    = 'g'
	tagBytes    = 's'
	tagText     = 'u'
	tagInterned = 't' // like tagText
	tagTuple    = '('
	tagDict     = '{'
	tagDictEnd  = '0'

	longDigitBits = 15
	// maxLongDigits is a little over Python's own limit of 4,300 decimal digits.
	maxLongDigits = 1000
)

var le = binary.LittleEndian

// A typeError is raised in the script as a TypeError. Any other error is a ValueError.
type typeError string

func (e typeError) Error() string { return string(e) }

var (
	errMalformed = errors.New("the request is malformed")
	errTooLarge  = errors.New("the number is too large")
)

// A request is a tuple of plain values, which are read in turn. After an error, each read gives a zero value.
// What a read returns may lie in the guest's memory, and is valid until the next request.
type request struct {
	data    []byte
	scratch []byte
	err     error
}

func (r *request) reset(data []byte) {
	*r = request{data: data, scratch: recycle(r.scratch)}
	if r.tag() != tagTuple {
		r.fail(errMalformed)
	}
	r.int32()
}

// recycle empties a buffer. It lets go of one that a single large value has grown.
func recycle(buffer []byte) []byte {
	if cap(buffer) > 1<<20 {
		return nil
	}
	return buffer[:0]
}

func (r *request) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

func (r *request) take(size int) []byte {
	if size < 0 || size > len(r.data) {
		r.fail(errMalformed)
		return make([]byte, 8)[:min(max(size, 0), 8)]
	}
	taken := r.data[:size:size]
	r.data = r.data[size:]
	return taken
}

func (r *request) tag() byte { return r.take(1)[0] }

// peek returns the tag of the next value.
func (r *request) peek() byte {
	if len(r.data) == 0 {
		return 0
	}
	return r.data[0]
}

func (r *request) int32() int { return int(int32(le.Uint32(r.take(4)))) }

func (r *request) isText() bool { return r.peek() == tagText || r.peek() == tagInterned }

// isNone skips the next value if it is None.
func (r *request) isNone() bool { return r.peek() == tagNone && r.tag() == tagNone }

func (r *request) bool() bool { return r.tag() == tagTrue }

// text reads a str or bytes.
func (r *request) text() []byte {
	switch tag := r.tag(); tag {
	case tagBytes:
		return r.take(r.int32())
	case tagText, tagInterned:
		text := r.take(r.int32())
		if bytes.IndexByte(text, surrogateLead) < 0 {
			return text
		}
		return r.keep(appendUnescaped(r.scratch, text))
	default:
		r.fail(typeError("expected a str, not " + typeName(tag)))
		return nil
	}
}

// integer reads an int of up to 64 bits.
func (r *request) integer() int64 {
	switch tag := r.tag(); tag {
	case tagInt32:
		return int64(r.int32())
	case tagLong:
		n := r.long()
		if !n.IsInt64() {
			r.fail(errTooLarge)
		}
		return n.Int64()
	default:
		r.fail(typeError("expected an int, not " + typeName(tag)))
		return 0
	}
}

func (r *request) long() *big.Int {
	count := r.int32()
	size := max(count, -count)
	n := new(big.Int)
	if size > maxLongDigits {
		r.fail(errTooLarge)
		return n
	}
	digits := r.take(2 * size)
	for i := len(digits) - 2; i >= 0; i -= 2 {
		n.Lsh(n, longDigitBits)
		n.Or(n, big.NewInt(int64(le.Uint16(digits[i:]))))
	}
	if count < 0 {
		n.Neg(n)
	}
	return n
}

// value reads a str or bytes, or a number or bool as its JSON text.
func (r *request) value() []byte {
	if r.isText() || r.peek() == tagBytes {
		return r.text()
	}
	switch tag := r.tag(); tag {
	case tagTrue, tagFalse:
		return r.keep(strconv.AppendBool(r.scratch, tag == tagTrue))
	case tagInt32:
		return r.keep(strconv.AppendInt(r.scratch, int64(r.int32()), 10))
	case tagLong:
		return r.keep(r.long().Append(r.scratch, 10))
	case tagFloat:
		return r.float()
	default:
		r.fail(typeError("expected text, bytes or a number, not " + typeName(tag) + "; convert it, as with str or json.dumps"))
		return nil
	}
}

// float prints a number as Python does.
func (r *request) float() []byte {
	f := math.Float64frombits(le.Uint64(r.take(8)))
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		r.fail(errors.New("the number is not finite"))
		return nil
	case f != 0 && (size < 1e-4 || size >= 1e16):
		return r.keep(strconv.AppendFloat(r.scratch, f, 'e', -1, 64))
	case f == math.Trunc(f):
		return r.keep(strconv.AppendFloat(r.scratch, f, 'f', 1, 64))
	}
	return r.keep(strconv.AppendFloat(r.scratch, f, 'f', -1, 64))
}

// keep takes scratch with something appended, and returns what was.
func (r *request) keep(extended []byte) []byte {
	added := extended[len(r.scratch):]
	r.scratch = extended
	return added
}

func typeName(tag byte) string {
	switch tag {
	case tagNone:
		return "None"
	case tagTrue, tagFalse:
		return "a bool"
	case tagInt32, tagLong:
		return "an int"
	case tagFloat:
		return "a float"
	case tagText, tagInterned:
		return "a str"
	case tagBytes:
		return "bytes"
	}
	return "a collection"
}
