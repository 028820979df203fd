package pattern

import "unicode/utf8"

// isBoundary reports whether pos is between characters. A byte that is not UTF-8 is a character of its own.
func isBoundary(text []byte, pos int) bool {
	return pos == len(text) || utf8.RuneStart(text[pos]) || !continuesCharacter(text, pos)
}

func continuesCharacter(text []byte, pos int) bool {
	for start := pos - 1; start >= max(0, pos-utf8.UTFMax+1); start-- {
		if utf8.RuneStart(text[start]) {
			_, size := utf8.DecodeRune(text[start:])
			return start+size > pos
		}
	}
	return false
}
