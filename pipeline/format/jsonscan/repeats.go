package jsonscan

import (
	"bytes"
	"cmp"
	"iter"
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
	offset = len(text)
	for _, later := range f.repeats(text) {
		offset = min(offset, later)
	}
	return offset, offset < len(text)
}

// KeepLast returns text without the members, at any depth, whose name comes again in their object. The text must be
// valid. The result is text itself if no name repeats.
func (f *RepeatFinder) KeepLast(text []byte) []byte {
	var shadowed []int
	for earlier := range f.repeats(text) {
		shadowed = append(shadowed, earlier)
	}
	if shadowed == nil {
		return text
	}
	slices.Sort(shadowed)
	kept := make([]byte, 0, len(text))
	copied := 0
	for _, start := range shadowed {
		if start < copied { // within a member that is left out
			continue
		}
		kept = append(kept, text[copied:start]...)
		colon := SkipSpace(text, skipString(text, start))
		end, _ := SkipValue(text, SkipSpace(text, colon+1), MaxDepth)
		comma := SkipSpace(text, end)
		copied = SkipSpace(text, comma+1)
	}
	return append(kept, text[copied:]...)
}

// repeats yields the offsets of each name that comes again in its object, and of the place where it next does.
func (f *RepeatFinder) repeats(text []byte) iter.Seq2[int, int] {
	return func(yield func(earlier, later int) bool) {
		f.collect(text)
		slices.SortFunc(f.names, compareNames)
		for i := 1; i < len(f.names); i++ {
			a := &f.names[i-1]
			b := &f.names[i]
			if a.object == b.object && bytes.Equal(a.text, b.text) && !yield(a.offset, b.offset) {
				return
			}
		}
	}
}

func compareNames(a, b name) int {
	if a.object != b.object {
		return a.object - b.object
	}
	if len(a.text) != len(b.text) {
		return len(a.text) - len(b.text)
	}
	return cmp.Or(bytes.Compare(a.text, b.text), a.offset-b.offset)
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
