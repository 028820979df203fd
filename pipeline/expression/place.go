package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// Place is a part of an event: the whole body, a field of it, or a header. The zero value is none.
type Place struct {
	// Header is the name of a header, or "" for a place in the body.
	Header string
	// Path leads to a field. It is zero for the whole body, and for a header.
	Path document.Path

	text   string
	quoted []bool
}

var errMetadata = errors.New("what Logstash keeps in @metadata goes in headers; write headers.name")

var (
	placeRoot = regexp.MustCompile(`^(body|headers)($|[.\[])`)
	// placeStep is .name, ["name"], ['name'] or [name].
	placeStep = regexp.MustCompile(`^(?:\.((?:\\\.|[^.\[\]"'\s()])+)|\[("(?:\\.|[^"\\])*")\]|\['([^']*)'\]|\[` + "`([^`]*)`" + `\]|\[([^\[\]"']+)\])`)
)

// ParsePlace reads body, body.a.b, body["a.b"], body.a[0], Logstash's [a][b], headers.name or headers["a-b"].
// Headers do not nest, so headers.a.b is the header "a.b". A name may have any character but space, quotes, brackets
// and dots without being quoted, so body.@timestamp and body.debug_* are places too.
func ParsePlace(text string) (Place, error) {
	text = strings.TrimSpace(text)
	root := ""
	if match := placeRoot.FindStringSubmatch(text); match != nil {
		root = match[1]
	}
	if root == "" && !strings.HasPrefix(text, "[") {
		return Place{}, rootless(text)
	}
	names, quoted, err := parseSteps(text, text[len(root):])
	switch {
	case err != nil:
		return Place{}, err
	case root == "" && names[0] == "@metadata":
		return Place{}, errMetadata
	case root != "headers":
		return Place{Path: document.PathOf(names...), text: text, quoted: quoted}, nil
	case strings.Join(names, "") == "":
		return Place{}, errors.New("name a header, as in headers.topic")
	}
	return Place{Header: strings.Join(names, "."), text: text, quoted: quoted}, nil
}

func rootless(text string) error {
	name := strings.TrimLeft(text, "$.")
	first, rest, _ := strings.Cut(name, ".")
	switch best := closest(first, []string{"body", "headers"}); {
	case name == "", name == "text":
		return errors.New("write body for the whole body, body.name for a field, or headers.name for a header")
	case best != "" && rest != "":
		return fmt.Errorf("%q is not a part of an event; did you mean %q?", text, best+"."+rest)
	}
	return fmt.Errorf("%q is not a part of an event; did you mean the field %q or the header %q?", text, "body."+name, "headers."+name)
}

// parseSteps reads the names in steps, which is the end of whole.
func parseSteps(whole, steps string) (names []string, quoted []bool, err error) {
	for steps != "" {
		match := placeStep.FindStringSubmatch(steps)
		if match == nil {
			return nil, nil, fmt.Errorf(`cannot read the path %q from %q on; write it like body.a.b, body.a[0] or body["a b"]`, whole, steps)
		}
		name := strings.ReplaceAll(match[1], `\.`, ".") + match[3] + match[4] + match[5]
		if match[2] != "" {
			name, err = strconv.Unquote(match[2])
		}
		index, _ := strconv.Atoi(match[5])
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("the path %q has a bad escape; double the backslash", whole)
		case index < 0:
			return nil, nil, fmt.Errorf("the path %q counts from the end of a list, which only an expression can", whole)
		case len(names) == document.MaxPathDepth:
			return nil, nil, fmt.Errorf("the path has more than %d names", document.MaxPathDepth)
		}
		names = append(names, name)
		quoted = append(quoted, match[1] == "" && match[5] == "")
		steps = steps[len(match[0]):]
	}
	return names, quoted, nil
}

// UnmarshalText lets a place be a config's value.
func (p *Place) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePlace(string(text))
	return err
}

// String returns the place as it was written.
func (p Place) String() string { return p.text }

// IsZero reports whether p is no place, as when a config leaves its key out.
func (p Place) IsZero() bool { return p.text == "" }

// IsHeader reports whether p is a header.
func (p Place) IsHeader() bool { return p.Header != "" }

// IsBody reports whether p is the whole body.
func (p Place) IsBody() bool { return p.text == "body" }

// Quoted reports whether the place's name i was in quotes, where a * is no wildcard.
func (p Place) Quoted(i int) bool { return p.quoted[i] }

// Field returns the place in an event's shared document. It is missing for a header, and if the body is not JSON.
func (p Place) Field(e pipeline.Event) document.Field {
	if p.IsHeader() {
		return document.Field{}
	}
	root, _ := document.Of(e)
	return root.Find(p.Path)
}

// Text returns a header, the whole body, or a field as [document.Field.Text] does. It returns nil if that is missing.
func (p Place) Text(e pipeline.Event) []byte {
	switch {
	case p.IsHeader():
		return e.Header(p.Header)
	case p.IsBody():
		return e.Body()
	}
	return p.Field(e).Text()
}
