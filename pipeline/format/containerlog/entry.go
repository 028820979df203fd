// Package containerlog reads the logs that container runtimes write: the CRI format of containerd and CRI-O, and
// Docker's json-file.
//
//	2026-01-02T03:04:05.678901234Z stdout F a line
//	{"log":"a line\n","stream":"stdout","time":"2026-01-02T03:04:05.678901234Z"}
//
// Like its parent, this package is outside the compatibility promise.
package containerlog

import (
	"bytes"
	"time"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// Stream is where a program wrote a line.
type Stream uint8

// The streams. None is that of a line that is not an entry.
const (
	None Stream = iota
	Stdout
	Stderr
)

// String returns the name that logs give the stream.
func (s Stream) String() string { return [...]string{"", "stdout", "stderr"}[s] }

func streamNamed(name []byte) Stream {
	switch string(name) {
	case "stdout":
		return Stdout
	case "stderr":
		return Stderr
	}
	return None
}

// Entry is one line of a log: a line that the program wrote, or a piece of one.
type Entry struct {
	Time   time.Time
	Stream Stream
	// Text has no line feed at its end. A piece may end inside a character.
	Text []byte
	// Partial says that the line goes on in the stream's next entry.
	Partial bool
}

// Parser reads entries. The zero value is ready for use.
type Parser struct {
	text []byte
}

// Parse reads a line of either format, and returns the zero entry for any other. The entry's text is valid as long as
// line is, and until the next call.
func (p *Parser) Parse(line []byte) (entry Entry, ok bool) {
	if len(line) > 0 && line[0] == '{' {
		ok = p.parseUsualDocker(line, &entry) || p.parseDocker(line, &entry)
	} else {
		ok = parseCRI(line, &entry)
	}
	if !ok {
		return Entry{}, false
	}
	return entry, true
}

// Held returns how many bytes of memory the parser keeps.
func (p *Parser) Held() int { return cap(p.text) }

// parseCRI reads a time, a stream, tags and the text, with a space after each. Colons separate the tags, of which the
// first is P for a piece and F for the end of a line.
func parseCRI(line []byte, entry *Entry) bool {
	stamp, rest := cutField(line)
	stream, rest := cutField(rest)
	tags, text := cutField(rest)
	if len(tags) == 0 || tags[0] != 'P' && tags[0] != 'F' || len(tags) > 1 && tags[1] != ':' {
		return false
	}
	entry.Stream = streamNamed(stream)
	entry.Partial = tags[0] == 'P'
	entry.Text = text
	return entry.Stream != None && entry.Time.UnmarshalText(stamp) == nil
}

func cutField(text []byte) (field, rest []byte) {
	i := bytes.IndexByte(text, ' ')
	if i < 0 {
		return text, text[len(text):]
	}
	return text[:i], text[i+1:]
}

// parseUsualDocker is a quicker parseDocker for an entry with just the usual members, in Docker's order.
func (p *Parser) parseUsualDocker(line []byte, entry *Entry) bool {
	const start = len(`{"log":`)
	if !bytes.HasPrefix(line, []byte(`{"log":"`)) {
		return false
	}
	end, err := jsonscan.SkipValue(line, start, 0)
	if err != nil {
		return false
	}
	rest, hasStream := bytes.CutPrefix(line[end:], []byte(`,"stream":"`))
	stream, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, hasTime := bytes.CutPrefix(rest, []byte(`,"time":"`))
	stamp, closed := bytes.CutSuffix(rest, []byte(`"}`))
	if !hasStream || !hasTime || !closed || entry.Time.UnmarshalText(stamp) != nil {
		return false
	}
	p.text, _ = jsonscan.AppendUnescape(p.text[:0], line[start:end]) // half of a surrogate pair becomes U+FFFD
	p.setText(entry)
	entry.Stream = streamNamed(stream)
	return entry.Stream != None
}

func (p *Parser) setText(entry *Entry) {
	text, whole := bytes.CutSuffix(p.text, []byte("\n"))
	entry.Text = text
	entry.Partial = !whole
}

// parseDocker reads an object whose "log" is a piece unless it ends in a line feed. An object with a member that
// Docker never writes is a program's own JSON, and not an entry.
func (p *Parser) parseDocker(line []byte, entry *Entry) bool {
	p.text = p.text[:0]
	timed := false
	members := jsonscan.Open(line, 0, jsonscan.MaxDepth)
	for members.Next() {
		name := members.Name()
		value := members.Value()
		if string(name) == `"attrs"` {
			continue
		}
		if value[0] != '"' {
			return false
		}
		switch string(name) {
		case `"log"`:
			p.text, _ = jsonscan.AppendUnescape(p.text[:0], value) // half of a surrogate pair becomes U+FFFD
		case `"stream"`:
			entry.Stream = streamNamed(value[1 : len(value)-1])
		case `"time"`:
			timed = entry.Time.UnmarshalText(value[1:len(value)-1]) == nil
		default:
			return false
		}
	}
	end, err := members.End()
	p.setText(entry)
	return err == nil && jsonscan.SkipSpace(line, end) == len(line) && timed && entry.Stream != None
}
