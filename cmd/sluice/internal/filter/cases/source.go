package cases

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

const maxNesting = 64

// source is a case file's text, and where its cases start.
type source struct {
	file, text string
	starts     []start
}

type start struct{ offset, line int }

// token matches strings and comments, in which nothing counts; the header of a case; and what nests.
var token = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*` +
	`|\[\[[ \t]*case[ \t]*\]\]|[][{}.=,\n]`)

// scan finds the cases, and refuses nesting that would cost the TOML parser quadratic time or a huge stack.
func scan(file, text string) (*source, error) {
	s := &source{file: file, text: text}
	line := 1
	depth := 0
	dots := 0
	offset := 0
	for {
		at := token.FindStringIndex(text[offset:])
		if at == nil {
			return s, nil
		}
		found := text[offset+at[0] : offset+at[1]]
		switch found {
		case "[", "{":
			depth++
		case "]", "}":
			depth = max(depth-1, 0)
		case ".":
			dots++
		case "=", ",", "\n":
			dots = 0
		default:
			if found[0] == '[' {
				s.starts = append(s.starts, start{offset + at[0], line})
			}
		}
		if depth+dots > maxNesting {
			return nil, fmt.Errorf("%s: tables or lists are nested more than %d deep; look for a missing ] or }", s.place(line), maxNesting)
		}
		line += strings.Count(found, "\n")
		offset += at[1]
	}
}

func (s *source) place(line int) string { return fmt.Sprintf("%s:%d", s.file, max(line, 1)) }

// caseLine returns the line on which a case starts.
func (s *source) caseLine(index int) int {
	if index < len(s.starts) {
		return s.starts[index].line
	}
	return 0
}

// keyLine returns the line of a key in a case, or at the top of the file if index is -1. The TOML library knows only
// where a key was last seen, so it is given the text up to the next case.
func (s *source) keyLine(index int, path ...string) int {
	text := s.text
	if index >= 0 && index+1 < len(s.starts) {
		text = text[:s.starts[index+1].offset]
	}
	var table map[string]toml.Primitive
	meta, _ := toml.Decode(text, &table) // it was parsed before
	line := 0
	if index >= 0 {
		var cases []map[string]toml.Primitive
		line = s.caseLine(index)
		if meta.PrimitiveDecode(table["case"], &cases) != nil || index >= len(cases) {
			return line
		}
		table = cases[index]
	}
	for _, key := range path {
		value, ok := table[key]
		if !ok {
			break
		}
		if at, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &locator{})); ok {
			line = max(line, at.Position.Line)
		}
		table = nil
		_ = meta.PrimitiveDecode(value, &table) // what is no table has no keys
	}
	return line
}

// locator makes the TOML library fail, since only its errors reveal a position.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }
