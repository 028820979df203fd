package datetime

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Seconds at the start of the years 1 and 10000. A count past them is in some smaller unit.
const (
	firstSecond = -62135596800
	endSecond   = 253402300800
)

func fromEpoch(seconds, nanos int64) (time.Time, error) {
	if seconds < firstSecond || seconds >= endSecond {
		return time.Time{}, errMismatch
	}
	return time.Unix(seconds, nanos), nil
}

// epoch is a count since 1970, of units that are this many decimal places below a second. The count may have a
// fraction and an exponent, as a JSON number may. It never becomes a float, which would lose nanoseconds.
type epoch int

func (places epoch) parse(text []byte, _ *time.Location, _ time.Time) (time.Time, error) {
	s := scanner{rest: text}
	sign := s.sign()
	whole := s.take(isDigit)
	var fraction []byte
	if s.skip('.') {
		fraction = s.take(isDigit)
	}
	point := len(whole) - int(places) // how many of the digits are whole seconds
	if s.skipLetter('e') {
		point += s.sign() * s.digits(1, 2)
	}
	if !s.done() {
		return time.Time{}, errMismatch
	}

	digit := func(i int) int64 {
		switch {
		case i < 0 || i >= len(whole)+len(fraction):
			return 0
		case i < len(whole):
			return int64(whole[i] - '0')
		}
		return int64(fraction[i-len(whole)] - '0')
	}
	var seconds, nanos int64
	for i := 0; i < point && seconds < endSecond; i++ {
		seconds = seconds*10 + digit(i)
	}
	for i := range 9 {
		nanos = nanos*10 + digit(point+i)
	}
	return fromEpoch(int64(sign)*seconds, int64(sign)*nanos)
}

// tai64n is the label that daemontools, runit and s6 put on a line: 8 bytes of seconds and 4 of nanoseconds, in hex.
type tai64n struct{}

// taiEpoch is the label of 1970. Those programs add a fixed 10 seconds, and not the leap seconds since.
const taiEpoch = 1<<62 + 10

func (tai64n) parse(text []byte, _ *time.Location, _ time.Time) (time.Time, error) {
	var label [12]byte
	text = bytes.TrimPrefix(text, []byte("@"))
	if len(text) != hex.EncodedLen(len(label)) {
		return time.Time{}, errMismatch
	}
	_, err := hex.Decode(label[:], text)
	nanos := binary.BigEndian.Uint32(label[8:])
	if err != nil || nanos >= 1e9 {
		return time.Time{}, errMismatch
	}
	return fromEpoch(int64(binary.BigEndian.Uint64(label[:])-taiEpoch), int64(nanos))
}
