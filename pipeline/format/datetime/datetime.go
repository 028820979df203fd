// Package datetime reads and writes times in the formats that Flume and Logstash configs name.
//
// Like its parent, this package is outside the compatibility promise.
package datetime

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxText bounds the length of a date, and of a format.
const maxText = 1024

// errMismatch is a format's answer to a text that has another shape, or a date that does not exist.
var errMismatch = errors.New("mismatch")

// A format reads a whole text. zone is for a text that has no offset, and now for one that lacks some of the year.
type format interface {
	parse(text []byte, zone *time.Location, now time.Time) (time.Time, error)
}

// builtIn holds the named formats that no pattern can express.
var builtIn = map[string]format{
	"ISO8601": iso8601{}, "TAI64N": tai64n{},
	"UNIX": epoch(0), "UNIX_MS": epoch(3), "UNIX_US": epoch(6), "UNIX_NS": epoch(9),
}

// named holds the patterns behind the other names. The letter f, an optional fraction, is not open to users.
var named = map[string]string{
	"RFC3339":  "yyyy-MM-dd'T'HH:mm:ssfZ",
	"RFC1123":  "EEE, dd MMM yyyy HH:mm:ss z",
	"HTTPDATE": "dd/MMM/yyyy:HH:mm:ss Z",
	"SYSLOG":   "MMM d HH:mm:ssf",
}

// Parser tries formats in order. It is safe for concurrent use.
type Parser struct {
	formats  []format
	mismatch error
}

// NewParser takes named formats and Joda patterns, for dates in English. Its error names the fix.
func NewParser(formats ...string) (*Parser, error) { return english().NewParser(formats...) }

// NewParser takes named formats and Joda patterns, for dates in the locale's language. Its error names the fix.
func (l *Locale) NewParser(formats ...string) (*Parser, error) {
	if len(formats) == 0 {
		return nil, errors.New(`give at least one format, such as "ISO8601"`)
	}
	p := &Parser{mismatch: fmt.Errorf("the date does not fit %q", formats)}
	for _, text := range formats {
		compiled, err := l.compileFormat(text)
		if err != nil {
			return nil, fmt.Errorf("format %q: %w", text, err)
		}
		p.formats = append(p.formats, compiled...)
	}
	// A year alone is ISO 8601 too. It comes last, because another format that reads four digits is more likely meant.
	if slices.Contains(p.formats, format(iso8601{})) {
		p.formats = append(p.formats, &pattern{tokens: []token{{letter: 'y', count: 4}}})
	}
	return p, nil
}

func (l *Locale) compileFormat(text string) ([]format, error) {
	name := strings.ToUpper(text)
	switch {
	case len(text) > maxText:
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxText)
	case builtIn[name] != nil:
		return []format{builtIn[name]}, nil
	case named[name] != "":
		return compile(named[name], jodaLetters+"f", l)
	}
	return compile(text, jodaLetters, l)
}

// Parse reads a time. zone is for a text that has no offset, and now for one that has no year.
func (p *Parser) Parse(text []byte, zone *time.Location, now time.Time) (time.Time, error) {
	text = bytes.TrimSpace(text)
	failure := p.mismatch
	if len(text) > maxText {
		return time.Time{}, failure
	}
	for _, f := range p.formats {
		t, err := f.parse(text, zone, now)
		if err == nil {
			return t, nil
		}
		if err != errMismatch { //nolint:errorlint // It is never wrapped.
			failure = err
		}
	}
	return time.Time{}, failure
}
