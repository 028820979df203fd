package properties

import (
	"errors"
	"strings"
)

// These limits stop the expansion of a variable that refers to itself, or that doubles at each step.
const (
	maxLookups    = 1000
	maxValueBytes = 64 << 10
)

var errEndless = errors.New("its variables refer to each other without end, or give more than 64 KiB")

// Substitute replaces each ${name} and ${name:-fallback} in a value with what lookup gives, which may hold
// variables too. $${ stands for ${. A name with no value stays as it was written, and is returned in unknown.
func Substitute(value string, lookup func(name string) (string, bool)) (text string, unknown []string, err error) {
	s := substitution{lookup: lookup}
	text, err = s.expand(value)
	return text, s.unknown, err
}

type substitution struct {
	lookup  func(string) (string, bool)
	lookups int
	unknown []string
}

func (s *substitution) expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if escaped, ok := strings.CutSuffix(before, "$"); ok && found {
			out.WriteString(escaped + "${")
			text = rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return out.String() + text, nil
		}
		value, err := s.variable(rest[:end])
		out.WriteString(before + value)
		if err != nil || out.Len() > maxValueBytes {
			return "", errEndless
		}
		text = rest[end+1:]
	}
}

func (s *substitution) variable(inside string) (string, error) {
	s.lookups++
	if s.lookups > maxLookups {
		return "", errEndless
	}
	expanded, err := s.expand(inside)
	if err != nil {
		return "", err
	}
	name, fallback, hasFallback := strings.Cut(expanded, ":-")
	if value, ok := s.lookup(name); ok {
		return s.expand(value)
	} else if hasFallback {
		return fallback, nil
	}
	s.unknown = append(s.unknown, name)
	return "${" + inside + "}", nil
}

// closingBrace returns where the variable that text is inside of ends, or -1.
func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			depth++
		case text[i] == '}' && depth == 0:
			return i
		case text[i] == '}':
			depth--
		}
	}
	return -1
}
