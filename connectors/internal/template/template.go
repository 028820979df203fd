// Package template fills names, such as a path, a topic or an index, from an event's headers, fields and time.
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
	// readsBody says that events with the same headers may still differ.
	readsBody bool
}

type kind uint8

const (
	literal kind = iota
	eventValue
	calendar // a time escape that holds for a whole second
	millis
	fqdn
)

type part struct {
	kind      kind
	text      string // of a literal
	verb      byte
	reference *reference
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
		t.readsBody = t.readsBody || p.kind == eventValue && p.reference.readsBody()
		text = rest
	}
	if t.uses("V") && t.uses("Yy") && !t.uses("GgmnbBj") {
		return Template{}, errors.New("around New Year, the week %V may belong to another year than %Y; write %G for the week's year")
	}
	return t, nil
}

// uses reports whether t has a time escape with one of these letters.
func (t Template) uses(verbs string) bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.kind == calendar && strings.IndexByte(verbs, p.verb) >= 0 })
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
		return parseReference(rest)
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
		"%%{body.name} for a field, or a time escape such as %%Y, %%m, %%d or %%H", text[:1+size])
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

// Names returns the names in its %{name} escapes, each once. A header with such a name fills the escape, even one that
// reads a field, which lets a check make up an event.
func (t Template) Names() []string {
	var names []string
	for _, p := range t.parts {
		if p.kind == eventValue && !slices.Contains(names, p.reference.name) {
			names = append(names, p.reference.name)
		}
	}
	return names
}

// Pattern returns its text with a * for each run of escapes that vary.
func (t Template) Pattern() string {
	var pattern string
	for _, p := range t.parts {
		switch {
		case p.kind == literal:
			pattern += p.text
		case !strings.HasSuffix(pattern, "*"):
			pattern += "*"
		}
	}
	return pattern
}

// Timed reports whether it has a time escape.
func (t Template) Timed() bool { return t.timed }
