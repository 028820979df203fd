package jms

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	bufferSize = 64 << 10
	// maxHeaderBytes bounds the header lines of a frame together.
	maxHeaderBytes = 1 << 20
	// maxEssentialBytes bounds the line of an essential header that comes after a frame's limits are reached.
	maxEssentialBytes = 4 << 10
)

var (
	commands = []string{"MESSAGE", "RECEIPT", "ERROR", "CONNECTED"}
	// essential lists the headers needed to read, identify and acknowledge a message that is past the limits.
	essential = []string{"content-length", "ack", "message-id", "destination", "timestamp"}

	errNotSTOMP = errors.New("the broker sent something that is not STOMP; check that the port is a STOMP connector's, and whether it wants TLS")
	errLength   = errors.New("the broker sent a frame whose content-length is wrong")
)

// reader parses a broker's frames. It keeps what is within the limits and skips the rest, so
// its memory is bounded by them and grows only as bytes arrive.
type reader struct {
	in      *bufio.Reader
	maxBody int
	// classic says that the broker is ActiveMQ Classic. It declares no length for text, and sends the
	// NULs of compressed text as they are, but it follows every frame with a line feed.
	classic bool
	// With such a broker, mark is random text in the headers of each frame, and prompt makes it send one.
	mark   []byte
	prompt func() error

	frame frame
	lines []byte // behind frame.fields
}

func newReader(in io.Reader, maxBody int) *reader {
	return &reader{in: bufio.NewReaderSize(in, bufferSize), maxBody: maxBody, frame: frame{body: []byte{}}}
}

// begun skips the heartbeats that have arrived, and reports whether a frame follows them. It does not block.
func (r *reader) begun() bool {
	arrived := r.arrived()
	rest := bytes.TrimLeft(arrived, "\r\n")
	_, _ = r.in.Discard(len(arrived) - len(rest)) // buffered, so it cannot fail
	return len(rest) > 0
}

func (r *reader) arrived() []byte {
	arrived, _ := r.in.Peek(r.in.Buffered())
	return arrived
}

// await blocks until a frame has begun.
func (r *reader) await() error {
	for !r.begun() {
		if _, err := r.in.Peek(1); err != nil {
			return err
		}
	}
	return nil
}

// next reads a frame into r.frame.
func (r *reader) next() error {
	if err := r.await(); err != nil {
		return err
	}
	if !mayBeginFrame(r.arrived()) {
		return errNotSTOMP
	}
	line, err := r.in.ReadSlice('\n')
	if err != nil {
		return err
	}
	line = bytes.TrimRight(line, "\r\n")
	i := slices.IndexFunc(commands, func(command string) bool { return command == string(line) })
	if i < 0 {
		return errNotSTOMP
	}
	r.frame = frame{command: commands[i], fields: r.frame.fields[:0], body: r.frame.body[:0]}
	if err := r.readHeaders(); err != nil {
		return err
	}
	switch length := r.frame.get("content-length"); {
	case length == nil:
		return r.readText()
	case r.classic:
		return r.readClassic(length)
	default:
		return r.readCounted(length)
	}
}

// mayBeginFrame reports whether text agrees with some command, as far as both go.
func mayBeginFrame(text []byte) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		n := min(len(text), len(command))
		return string(text[:n]) == command[:n]
	})
}

func (r *reader) readHeaders() error {
	f := &r.frame
	for r.lines = r.lines[:0]; ; {
		start := len(r.lines)
		lines, cut, err := r.appendUntil(r.lines, '\n', max(maxHeaderBytes, start+maxEssentialBytes))
		if err != nil {
			return err
		}
		r.lines = lines
		line := bytes.TrimSuffix(lines[start:], []byte("\r"))
		if len(line) == 0 {
			return nil
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		if cut || len(lines) > maxHeaderBytes || len(f.fields) >= pipeline.MaxHeaders {
			f.longHeaders = true
			if cut || !slices.Contains(essential, string(name)) || f.get(string(name)) != nil {
				r.lines = lines[:start]
				continue
			}
		}
		f.fields = append(f.fields, field{unescape(name), unescape(value)})
	}
}

// readCounted reads a body of a declared length.
func (r *reader) readCounted(length []byte) error {
	left, err := strconv.ParseUint(string(length), 10, 63)
	if err != nil {
		return errLength
	}
	for left > 0 {
		part, err := r.in.Peek(int(min(left, bufferSize)))
		if err != nil {
			return err
		}
		r.keep(part)
		_, _ = r.in.Discard(len(part)) // buffered, so it cannot fail
		left -= uint64(len(part))
	}
	end, err := r.in.ReadByte()
	if err == nil && end != 0 {
		return errLength
	}
	return err
}

// readText reads a body that runs up to the NUL that ends its frame.
func (r *reader) readText() error {
	for f := &r.frame; ; r.keep([]byte{0}) {
		body, cut, err := r.appendUntil(f.body, 0, r.maxBody)
		f.body = body
		f.longBody = f.longBody || cut
		if err != nil || !r.classic {
			return err
		}
		if ended, err := r.textEnds(); ended || err != nil {
			f.body = fromJavaUTF8(f.body)
			return err
		}
	}
}

// textEnds reports whether the NUL that was just read ends a text of ActiveMQ Classic.
func (r *reader) textEnds() (bool, error) {
	after, err := r.in.Peek(1)
	return err == nil && after[0] == '\n' && mayBeginFrame(bytes.TrimLeft(r.arrived(), "\n")), err
}

// keep adds to the body as much of part as fits.
func (r *reader) keep(part []byte) {
	f := &r.frame
	room := r.maxBody - len(f.body)
	f.body = append(f.body, part[:min(room, len(part))]...)
	f.longBody = f.longBody || len(part) > room
}

// appendUntil reads through the next end, and appends what precedes it while dst stays within limit.
func (r *reader) appendUntil(dst []byte, end byte, limit int) (_ []byte, cut bool, _ error) {
	for {
		part, err := r.in.ReadSlice(end)
		if err == nil {
			part = part[:len(part)-1]
		}
		room := limit - len(dst)
		dst = append(dst, part[:min(room, len(part))]...)
		cut = cut || len(part) > room
		if !errors.Is(err, bufio.ErrBufferFull) {
			return dst, cut, err
		}
	}
}
