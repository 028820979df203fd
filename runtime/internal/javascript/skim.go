package javascript

import (
	"bytes"
	"slices"
	"strconv"
)

// The functions in this file find JSON values without validating what they pass, as field does in every SDK. They take
// and return the rest of a text, which is empty once something is wrong.

// follow returns the text from the value at a dotted path on.
func follow(text, path []byte) []byte {
	text = skipSpace(text)
	for len(path) > 0 && len(text) > 0 {
		var name []byte
		name, path = cutName(path)
		if text[0] == '[' {
			text = item(text, name)
		} else {
			text = member(text, name)
		}
	}
	return text
}

// cutName returns the first name of a path, in which `\.` is a dot within a name.
func cutName(path []byte) (name, rest []byte) {
	name, rest, found := bytes.Cut(path, []byte("."))
	for found && bytes.HasSuffix(name, []byte(`\`)) {
		var more []byte
		more, rest, found = bytes.Cut(rest, []byte("."))
		name = slices.Concat(name[:len(name)-1], []byte("."), more)
	}
	return name, rest
}

func member(object, name []byte) []byte {
	for rest := afterMark(object, '{'); len(rest) > 0 && rest[0] == '"'; {
		key, after := cutString(rest)
		rest = afterMark(after, ':')
		if bytes.Equal(content(key), name) {
			return rest
		}
		_, after = cutValue(rest)
		rest = afterMark(after, ',')
	}
	return nil
}

func item(array, name []byte) []byte {
	index, err := strconv.ParseUint(string(name), 10, 30)
	if err != nil {
		return nil
	}
	rest := afterMark(array, '[')
	for ; index > 0 && len(rest) > 0; index-- {
		_, after := cutValue(rest)
		rest = afterMark(after, ',')
	}
	return rest
}

// afterMark skips a punctuation mark and the space around it.
func afterMark(text []byte, mark byte) []byte {
	text = skipSpace(text)
	if len(text) == 0 || text[0] != mark {
		return nil
	}
	return skipSpace(text[1:])
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

// cutValue returns the value that text starts with, or nil if there is none or it is cut short.
func cutValue(text []byte) (value, rest []byte) {
	switch {
	case len(text) == 0:
		return nil, nil
	case text[0] == '"':
		return cutString(text)
	case text[0] == '{' || text[0] == '[':
		return cutContainer(text)
	}
	return cutWord(text)
}

func cutString(text []byte) (quoted, rest []byte) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i+1], text[i+1:]
		}
	}
	return nil, nil
}

func cutContainer(text []byte) (container, rest []byte) {
	depth := 0
	for rest = text; len(rest) > 0; {
		switch rest[0] {
		case '"':
			_, rest = cutString(rest)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		rest = rest[1:]
		if depth == 0 {
			return text[:len(text)-len(rest)], rest
		}
	}
	return nil, nil
}

// cutWord cuts a number, true, false or null.
func cutWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != '}' && text[end] != ']' {
		end++
	}
	if end == 0 {
		return nil, nil
	}
	return text[:end], text[end:]
}
