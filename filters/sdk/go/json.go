package sluice

import (
	"iter"
	"math/bits"
	"strconv"
)

// JSON is a JSON value as it is written. It is nil where there is no value.
//
// Its methods skip what they do not need and do not validate it. On broken JSON they may find a value or none, but
// they never panic.
type JSON []byte

// Get returns the value at a dotted path, such as "user.roles.0", without allocating. A number indexes an array, and
// the empty path is the whole value. Of two equal keys, the first counts.
func (j JSON) Get(path string) JSON {
	at := j.skipSpace(0)
	for path != "" && at < len(j) {
		var step string
		step, path = cutStep(path)
		switch j[at] {
		case '{':
			if value := j.leapToMember(at+1, step); value < len(j) {
				at = value
			} else {
				at = j.member(at+1, step)
			}
		case '[':
			at = j.item(at+1, step)
		default:
			return nil
		}
	}
	if end := j.skipValue(at); end <= len(j) {
		return j[at:end:end]
	}
	return nil
}

// Text returns a string's content, or any other value as it is written. Only a string with escapes is copied.
func (j JSON) Text() []byte {
	if len(j) < 2 || j[0] != '"' {
		return j
	}
	content := j[1 : len(j)-1 : len(j)-1]
	at := 0
	for at+wordSize <= len(content) && matchBytes(*word(content, at), '\\') == 0 {
		at += wordSize
	}
	for _, c := range content[at:] {
		if c == '\\' {
			return appendUnescaped(make([]byte, 0, len(content)), content)
		}
	}
	return content
}

// Int returns the value, if it is a number with no fraction or exponent that fits.
func (j JSON) Int() (int64, bool) {
	if !j.isNumber() {
		return 0, false
	}
	const sureToFit = 18
	if len(j) <= sureToFit && j[0] != '-' {
		var number int64
		for _, c := range j {
			if !isDigit(c) {
				return 0, false
			}
			number = 10*number + int64(c-'0')
		}
		return number, true
	}
	number, err := strconv.ParseInt(string(j), 10, 64)
	return number, err == nil
}

// Float returns the value, if it is a number that fits.
func (j JSON) Float() (float64, bool) {
	if !j.isNumber() {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(j), 64)
	return number, err == nil
}

// Bool returns the value, if it is true or false.
func (j JSON) Bool() (value, ok bool) {
	value = string(j) == "true"
	return value, value || string(j) == "false"
}

// IsNull reports whether the value is null.
func (j JSON) IsNull() bool { return string(j) == "null" }

// Items yields the items of an array. Any other value has none.
func (j JSON) Items() iter.Seq[JSON] {
	return func(yield func(JSON) bool) {
		for at := j.skipPunctuation(0, '['); at < len(j); {
			end := j.skipValue(at)
			if end > len(j) || !yield(j[at:end:end]) {
				return
			}
			at = j.skipPunctuation(end, ',')
		}
	}
}

func (j JSON) isNumber() bool {
	return len(j) > 0 && (isDigit(j[0]) || j[0] == '-' && len(j) > 1 && isDigit(j[1]))
}

func cutStep(path string) (step, rest string) {
	for i := range len(path) {
		if path[i] == '.' {
			return path[:i], path[i+1:]
		}
	}
	return path, ""
}

// The methods below take an offset and return a later one. One past len(j) means that they found nothing.

// leapToMember is a fast search for a member that no nested value or escape precedes. In such text every second quote
// opens a string, so it only has to count quotes, and to stop at those that are followed by the key's first byte.
func (j JSON) leapToMember(at int, key string) int {
	if key == "" {
		return len(j) + 1
	}
	initial := key[0]
	for quotesPassed := 0; at+wordSize < len(j); {
		w := *word(j, at)
		// Setting one bit turns the bytes [\] into {|}, which is a range.
		folded := w&lowBits | 0x20*ones
		obstacles := (folded + (0x80-'{')*ones) &^ (folded + (0x7f-'}')*ones) &^ w & highBits
		quotes := matchBytes(w, '"')
		stops := obstacles | quotes&matchBytes(*word(j, at+1), initial)
		if stops == 0 {
			quotesPassed += bits.OnesCount64(quotes)
			at += wordSize
			continue
		}
		at += bits.TrailingZeros64(stops) / 8
		if j[at] != '"' {
			break
		}
		quotesPassed += bits.OnesCount64(quotes & (stops ^ (stops - 1)))
		at++
		if end := at + len(key); quotesPassed%2 == 1 && end < len(j) && j[end] == '"' && isName(j[at:end], key) {
			return j.skipPunctuation(end+1, ':')
		}
	}
	return len(j) + 1
}

// isName reports whether text, which is as long as key, is key with no quote or escape.
func isName(text []byte, key string) bool {
	for i, c := range text {
		if c != key[i] || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func (j JSON) member(at int, key string) int {
	for at = j.skipSpace(at); at < len(j) && j[at] == '"'; {
		end, escaped := j.skipString(at)
		if end > len(j) {
			break
		}
		name := j[at+1 : end-1]
		at = j.skipPunctuation(end, ':')
		if !escaped && string(name) == key || escaped && unescapesTo(name, key) {
			return at
		}
		at = j.skipPunctuation(j.skipValue(at), ',')
	}
	return len(j) + 1
}

func (j JSON) item(at int, step string) int {
	index, err := strconv.ParseUint(step, 10, 32)
	if err != nil {
		return len(j) + 1
	}
	for at = j.skipSpace(at); index > 0 && at < len(j); index-- {
		at = j.skipPunctuation(j.skipValue(at), ',')
	}
	return at
}

func (j JSON) skipValue(at int) int {
	if at >= len(j) {
		return len(j) + 1
	}
	switch j[at] {
	case '"':
		end, _ := j.skipString(at)
		return end
	case '{', '[':
		return j.skipContainer(at)
	}
	end := at
	for end < len(j) && j[end] > ' ' && j[end] != ',' && j[end] != '}' && j[end] != ']' {
		end++
	}
	if end == at {
		return len(j) + 1
	}
	return end
}

func (j JSON) skipContainer(at int) int {
	for depth := 0; at < len(j); at++ {
		switch j[at] {
		case '"':
			end, _ := j.skipString(at)
			at = end - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return len(j) + 1
}

func (j JSON) skipString(at int) (end int, escaped bool) {
	for at++; at < len(j); at++ {
		for ; at+wordSize < len(j); at += wordSize {
			w := *word(j, at)
			if stops := matchBytes(w, '"') | matchBytes(w, '\\'); stops != 0 {
				at += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		switch j[at] {
		case '"':
			return at + 1, escaped
		case '\\':
			at++
			escaped = true
		}
	}
	return len(j) + 1, escaped
}

// skipPunctuation skips the byte mark and the white space around it.
func (j JSON) skipPunctuation(at int, mark byte) int {
	if at = j.skipSpace(at); at < len(j) && j[at] == mark {
		return j.skipSpace(at + 1)
	}
	return len(j) + 1
}

func (j JSON) skipSpace(at int) int {
	for at < len(j) && j[at] <= ' ' {
		at++
	}
	return at
}
