package jsonscan

import (
	"bytes"
	"cmp"
	"slices"
)

// RepeatFinder finds a name that occurs twice in one object. It keeps its buffers from one text to the next. The zero
// value is ready for use.
type RepeatFinder struct {
	names    []name
	unquoted []byte // holds the text of the names that are not plain ASCII
	objects  []int  // the offsets of those that are open
}

type name struct {
	object int // the offset of its object
	offset int
	text   []byte
}

// Find returns the offset of the first name, at any depth, that its object has had before. The text must be valid.
func (f *RepeatFinder) Find(text []byte) (offset int, found bool) {
	f.collect(text)
	slices.SortFunc(f.names, func(a, b name) int {
		if a.object != b.object {
			return a.object - b.object
		}
		if len(a.text) != len(b.text) {
			return len(a.text) - len(b.text)
		}
		return cmp.Or(bytes.Compare(a.text, b.text), a.offset-b.offset)
	})
	offset = len(text)
	for i := 1; i < len(f.names); i++ {
		a := &f.names[i-1]
		b := &f.names[i]
		if a.object == b.object && bytes.Equal(a.text, b.text) {
			offset = min(offset, b.offset)
		}
	}
	return offset, offset < len(text)
}

// collect lists every name in text.
func (f *RepeatFinder) collect(text []byte) {
	f.names = f.names[:0]
	f.unquoted = f.unquoted[:0]
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			f.objects = append(f.objects, i)
		case '}':
			f.objects = f.objects[:len(f.objects)-1]
		case '"':
			end := skipString(text, i)
			if at(text, SkipSpace(text, end)) == ':' {
				f.names = append(f.names, name{object: f.objects[len(f.objects)-1], offset: i, text: f.unquote(text[i:end])})
			}
			i = end - 1
		}
	}
}

func (f *RepeatFinder) unquote(quoted []byte) []byte {
	if last := len(quoted) - 1; skipPlainASCII(quoted, 1) == last {
		return quoted[1:last]
	}
	start := len(f.unquoted)
	f.unquoted, _ = AppendUnquote(f.unquoted, quoted)
	return f.unquoted[start:]
}
