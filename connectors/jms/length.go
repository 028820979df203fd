package jms

import (
	"bufio"
	"bytes"
	"errors"
	"strconv"
)

// readClassic reads the body of a frame of ActiveMQ Classic that has the header content-length. For bytes the broker
// sets that. For text it is whatever the sender put in a property of that name, and nothing says which it is.
func (r *reader) readClassic(header []byte) error {
	length, err := strconv.ParseUint(string(header), 10, 63)
	if err != nil {
		return r.readText()
	}
	for read := uint64(0); ; {
		part, err := r.in.ReadSlice(0)
		if err == nil {
			part = part[:len(part)-1]
		}
		r.keep(part)
		read += uint64(len(part))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil || read == length {
			return err
		}

		var ended bool
		if read > length {
			ended, err = r.textEnds()
		} else {
			ended, err = r.ownFrameFollows()
		}
		if ended || err != nil {
			r.frame.body = fromJavaUTF8(r.frame.body)
			return err
		}
		r.keep([]byte{0})
		read++
	}
}

// ownFrameFollows reports whether what comes next is a frame of this connection, rather than more of a body. Only the
// mark is proof of that, since a body may hold any bytes. It consumes nothing.
func (r *reader) ownFrameFollows() (bool, error) {
	prompted := false
	for want := 1; want <= bufferSize; want = r.in.Buffered() + 1 {
		if _, err := r.in.Peek(want); err != nil {
			return false, err
		}
		arrived := r.arrived()
		next := bytes.TrimLeft(arrived, "\n")
		if arrived[0] != '\n' || !mayBeginFrame(next) {
			return false, nil
		}
		headers, _, whole := bytes.Cut(next, []byte("\n\n"))
		headers, _, hasNUL := bytes.Cut(headers, []byte{0})
		if bytes.Contains(headers, r.mark) {
			return true, nil
		}
		if whole || hasNUL {
			return false, nil
		}
		// If the message has ended, the broker may have nothing more to say.
		if len(next) == 0 && !prompted {
			prompted = true
			if err := r.prompt(); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}
