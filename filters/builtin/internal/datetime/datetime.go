// Package datetime reads times in the formats that Flume and Logstash configs name.
package datetime

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must work in a container that has only the binary
)

// Zone loads a named zone. Its error names the fix.
func Zone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "local") {
		return time.Local, nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`unknown zone %q; use "UTC", "local" or a name such as "Europe/Paris"`, name)
	}
	return zone, nil
}

// named holds the patterns behind each name. The letter f, an optional fraction, is not open to users.
var named = map[string][]string{
	"ISO8601": {
		"yyyy-MM-dd'T'HH:mm:ssfZ", "yyyy-MM-dd'T'HH:mm:ssf", "yyyy-MM-dd HH:mm:ssfZ", "yyyy-MM-dd HH:mm:ssf",
		"yyyy-MM-dd'T'HH:mmZ", "yyyy-MM-dd'T'HH:mm", "yyyy-MM-dd HH:mmZ", "yyyy-MM-dd HH:mm", "yyyy-MM-dd",
	},
	"RFC3339":  {"yyyy-MM-dd'T'HH:mm:ssfZ"},
	"RFC1123":  {"EEE, dd MMM yyyy HH:mm:ss Z", "EEE, dd MMM yyyy HH:mm:ss z"},
	"HTTPDATE": {"dd/MMM/yyyy:HH:mm:ss Z"},
	"SYSLOG":   {"MMM d HH:mm:ssf"},
}

var epochUnits = map[string]time.Duration{
	"UNIX": time.Second, "UNIX_MS": time.Millisecond, "UNIX_US": time.Microsecond, "UNIX_NS": time.Nanosecond,
}

type format interface {
	parse(text []byte, zone *time.Location, now time.Time) (time.Time, bool)
}

// Parser tries formats in order. It is safe for concurrent use.
type Parser struct {
	formats  []format
	mismatch error
}

// NewParser takes names, epoch units and Joda patterns. Its error names the fix.
func NewParser(formats ...string) (*Parser, error) {
	if len(formats) == 0 {
		return nil, errors.New(`give at least one format, such as "ISO8601"`)
	}
	p := &Parser{mismatch: fmt.Errorf("the date does not fit %q", formats)}
	for _, text := range formats {
		name := strings.ToUpper(text)
		if unit, ok := epochUnits[name]; ok {
			p.formats = append(p.formats, epoch(unit))
			continue
		}
		patterns := named[name]
		letters := jodaLetters + "f"
		if patterns == nil {
			patterns = []string{text}
			letters = jodaLetters
		}
		for _, text := range patterns {
			pattern, err := compile(text, letters)
			if err != nil {
				return nil, fmt.Errorf("format %q: %w", text, err)
			}
			p.formats = append(p.formats, pattern)
		}
	}
	return p, nil
}

// Parse reads a time. zone is for a text that has no offset, and now for one that has no year.
func (p *Parser) Parse(text []byte, zone *time.Location, now time.Time) (time.Time, error) {
	text = bytes.TrimSpace(text)
	for _, f := range p.formats {
		if t, ok := f.parse(text, zone, now); ok {
			return t, nil
		}
	}
	return time.Time{}, p.mismatch
}

// epoch is a count of units since 1970, with an optional fraction.
type epoch time.Duration

// Seconds at the start of the years 1 and 10000. A count past them is in some smaller unit.
const (
	firstSecond = -62135596800
	endSecond   = 253402300800
)

func (unit epoch) parse(text []byte, _ *time.Location, _ time.Time) (time.Time, bool) {
	whole, fraction, dotted := bytes.Cut(text, []byte("."))
	n, err := strconv.ParseInt(string(whole), 10, 64)
	s := scanner{rest: fraction}
	var nanos int64
	if dotted {
		nanos = int64(s.fraction()) * int64(unit) / 1e9
	}
	perSecond := int64(time.Second) / int64(unit)
	seconds := n / perSecond
	if err != nil || !s.done() || seconds < firstSecond || seconds >= endSecond {
		return time.Time{}, false
	}
	if whole[0] == '-' {
		nanos = -nanos
	}
	return time.Unix(seconds, n%perSecond*int64(unit)+nanos), true
}
