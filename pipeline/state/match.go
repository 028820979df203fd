package state

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// LinkedPrefix starts keys that make sense only together. A search looks in them only from the first "[" to the last
// "]", so those that have the same text there are cleared all or none. One without brackets is cleared only with the
// whole state.
const LinkedPrefix = "sluice:"

// matches reports whether a key has part in it, other than as a piece of a longer word. An empty part matches every key.
func matches(key, part []byte) bool {
	if len(part) == 0 {
		return true
	}
	text := searchedIn(key)
	for from := 0; ; {
		offset := bytes.Index(text[from:], part)
		if offset < 0 {
			return false
		}
		start := from + offset
		if !joinsWords(text[:start], part) && !joinsWords(part, text[start+len(part):]) {
			return true
		}
		from = start + 1
	}
}

func searchedIn(key []byte) []byte {
	if !bytes.HasPrefix(key, []byte(LinkedPrefix)) {
		return key
	}
	first := bytes.IndexByte(key, '[')
	last := bytes.LastIndexByte(key, ']')
	if first < 0 || last < first {
		return nil
	}
	return key[first : last+1]
}

// joinsWords reports whether a word runs on from one text into the next.
func joinsWords(left, right []byte) bool {
	before, _ := utf8.DecodeLastRune(left)
	after, _ := utf8.DecodeRune(right)
	return isInWord(before) && isInWord(after)
}

func isInWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}
