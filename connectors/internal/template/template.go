// Package template fills names, such as a path, a topic or an index, from an event's headers and time.
// docs/templates.md lists the escapes.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTemplate = 4096

// Template is a parsed text with escapes. It never changes, so goroutines may share it. The zero value is the
// empty text.
type Template struct {
	text  string
	parts []part
	timed bool
}

type kind uint8

const (
	literal kind = iota
	header
	calendar // a time escape that holds for a whole second
	millis
	fqdn
)

type part struct {
	kind     kind
	text     string // the literal, or the header's name
	verb     byte
	fallback *string
}

// Parse reads a template.
func Parse(text string) (Template, error) {
	if len(text) > maxTemplate {
		return Template{}, fmt.Errorf("a template may have at most %d bytes", maxTemplate)
	}
	if err := checkForeign(text); err != nil {
		return Template{}, err
	}
	t := Template{text: text}
	for text != "" {
		p, rest, err := parsePart(text)
		if err != nil {
			return Template{}, err
		}
		if last := len(t.parts) - 1; p.kind == literal && last >= 0 && t.parts[last].kind == literal {
			t.parts[last].text += p.text
		} else {
			t.parts = append(t.parts, p)
		}
		t.timed = t.timed || p.kind == calendar || p.kind == millis
		text = rest
	}
	return t, nil
}

func parsePart(text string) (p part, rest string, err error) {
	switch i := strings.IndexByte(text, '%'); {
	case i < 0:
		return part{text: text}, "", nil
	case i > 0:
		return part{text: text[:i]}, text[i:], nil
	case len(text) == 1:
		return p, "", errors.New("a lone % ends the text; write %% for a percent sign")
	}
	verb := text[1]
	rest = text[2:]
	switch {
	case verb == '%' || verb == '$':
		return part{text: string(verb)}, rest, nil
	case verb == '{':
		return parseHeader(rest)
	case verb == '[':
		return parseHost(rest)
	case verb == 't':
		return part{kind: millis}, rest, nil
	case isCalendar(verb):
		return part{kind: calendar, verb: verb}, rest, nil
	}
	if ours, ok := strftimeShorthands[text[1]]; ok {
		return p, "", fmt.Errorf("unknown escape %q; write %s", text[:2], ours)
	}
	_, size := utf8.DecodeRuneInString(text[1:])
	return p, "", fmt.Errorf("unknown escape %q; write %%%% for a percent sign, %%{name} for a header, "+
		"or a time escape such as %%Y, %%m, %%d or %%H", text[:1+size])
}

func parseHeader(text string) (p part, rest string, err error) {
	inside, rest, closed := strings.Cut(text, "}")
	if !closed || strings.Contains(inside, "%{") {
		return p, "", errors.New("%{ is not closed; write %{name} or %{name:-fallback}")
	}
	name, fallback, hasFallback := strings.Cut(inside, ":-")
	if name == "" || name != strings.TrimSpace(name) {
		return p, "", fmt.Errorf("%q needs a header's name, with no spaces around it", "%{"+inside+"}")
	}
	p = part{kind: header, text: name}
	if hasFallback {
		p.fallback = &fallback
	}
	return p, rest, nil
}

// UnmarshalText parses a config's value.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}

// String returns the text as it was written.
func (t Template) String() string { return t.text }

// Constant returns the expansion, if it is the same for every event and known already.
func (t Template) Constant() (text string, ok bool) {
	switch {
	case len(t.parts) == 0:
		return "", true
	case len(t.parts) == 1 && t.parts[0].kind == literal:
		return t.parts[0].text, true
	}
	return "", false
}

// Headers returns the names in its %{name} escapes, each once.
func (t Template) Headers() []string {
	var names []string
	for _, p := range t.parts {
		if p.kind == header && !slices.Contains(names, p.text) {
			names = append(names, p.text)
		}
	}
	return names
}

// Timed reports whether it has a time escape.
func (t Template) Timed() bool { return t.timed }
