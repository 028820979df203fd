package parse

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var escapedPlaces = map[rune]Place{'A': TextStart, 'z': TextEnd, 'Z': LastLineEnd, 'G': SearchStart}

var controlChars = map[rune]rune{'a': '\a', 'b': '\b', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

// escape reads what follows a \ at start, outside a class.
func (p *parser) escape(start int) *Node {
	if set, found := p.setEscape(start); found {
		return char(start, set)
	}
	if n := p.specialEscape(start); n != nil {
		return n
	}
	return p.literal(start, p.charEscape(start))
}

// specialEscape reads an escape that stands for something other than one character, or returns nil.
func (p *parser) specialEscape(start int) *Node {
	letter := p.next()
	if kind, found := escapedPlaces[letter]; found {
		return place(start, kind)
	}
	switch {
	case letter == 'b':
		return &Node{Kind: Assert, Offset: start, Place: WordBoundary, Set: p.boundaryWord()}
	case letter == 'B':
		return &Node{Kind: Assert, Offset: start, Place: NotWordBoundary, Set: p.boundaryWord()}
	case letter >= '1' && letter <= '9':
		p.pos--
		return p.numberedBackref(start)
	case letter == 'k' && p.skip("<"):
		return p.backref(start, p.takeUntil(start, ">"))
	case letter == 'k' && p.skip("'"):
		return p.backref(start, p.takeUntil(start, "'"))
	case !p.ruby:
	case letter == 'R':
		crlf := sequence(char(start, single('\r')), char(start, single('\n')))
		return &Node{Kind: Atomic, Offset: start, Subs: []*Node{choice(crlf, char(start, lineBreaks))}}
	case letter == 'K': // it only moves the start of the whole match, for which grok has no use
		return sequence()
	case letter == 'X':
		p.fail(start, "grapheme clusters are not supported", `write \P{M}\p{M}* instead`)
	case letter == 'g' && (p.at("<") || p.at("'")):
		p.fail(start, "calls of groups are not supported", "write the group's pattern out again")
	}
	if p.err == nil {
		p.pos = start + 1
	}
	return nil
}

// boundaryWord returns the characters of a word as \b sees them. They are of all scripts, although those of \w are not.
func (p *parser) boundaryWord() Set {
	if p.ruby {
		return p.posixClasses()["word"]
	}
	return extendedWord()
}

// setEscape reads the rest of an escape such as \d or \p{Greek}, if one comes next.
func (p *parser) setEscape(start int) (set Set, found bool) {
	if p.at("p{") || p.at("P{") || !p.ruby && (p.at("p") || p.at("P")) {
		return p.propertyEscape(start), true
	}
	classes := asciiClasses
	if p.flags.scripts == 'u' {
		classes = unicodeClasses()
	}
	letter := p.takeAny("dDwWsShH", 1)
	switch lower := strings.ToLower(letter); {
	case lower == "d":
		set = classes["digit"]
	case lower == "w":
		set = classes["word"]
	case lower == "s" && p.ruby:
		set = classes["space"]
	case lower == "s":
		set = re2Space
	case lower == "h" && p.ruby:
		set = classes["xdigit"]
	default:
		p.pos -= len(letter)
		return nil, false
	}
	return set.negateIf(unicode.IsUpper(rune(letter[0]))), true
}

func (p *parser) propertyEscape(start int) Set {
	negated := p.next() == 'P'
	var name string
	if p.skip("{") {
		negated = negated != p.skip("^")
		name = p.takeUntil(start, "}")
	} else {
		name = string(p.next())
	}
	set := property(name)
	if set == nil {
		p.fail(start, "unknown character property", `use a category such as \p{Lu}, or a script such as \p{Greek}`)
	}
	return p.folded(set).negateIf(negated)
}

// charEscape reads the rest of an escape that stands for one character. One with no other meaning stands for itself.
func (p *parser) charEscape(start int) rune {
	if p.atEnd() {
		p.fail(start, `a lone \ ends the pattern`, `write \\ for a backslash`)
	}
	if digits := p.takeAny(octalDigits, 3); digits != "" {
		return p.byteCode(start, p.code(start, digits, 8))
	}
	switch {
	case p.skip("x{"), p.skip("u{"):
		return p.code(start, p.takeUntil(start, "}"), 16)
	case p.skip("x"):
		return p.byteCode(start, p.code(start, p.takeAny(hexDigits, 2), 16))
	case p.skip("u"):
		digits := p.takeAny(hexDigits, 4)
		if len(digits) < 4 {
			p.fail(start, `\u needs four hexadecimal digits`, `write \\ for a backslash`)
		}
		return p.code(start, digits, 16)
	case p.skip("c"), p.ruby && p.skip("C-"):
		return p.controlCode(start)
	}
	r := p.next()
	if control, found := controlChars[r]; found {
		return control
	}
	return r
}

func (p *parser) controlCode(start int) rune {
	r := p.next()
	if r >= utf8.RuneSelf {
		p.fail(start, "invalid control character", `write it as \cA, or write \\ for a backslash`)
	}
	if r == '?' {
		return 0x7f
	}
	return r & 0x1f
}

func (p *parser) code(start int, digits string, base int) rune {
	code, err := strconv.ParseUint(digits, base, 32)
	if err != nil || code > unicode.MaxRune {
		p.fail(start, "invalid character code", `write it as \x41 or \u00e9, or write \\ for a backslash`)
		return 0
	}
	return rune(code)
}

// byteCode returns the character that a code of one byte stands for. In Ruby such codes spell UTF-8, so it may read more of them.
func (p *parser) byteCode(start int, first rune) rune {
	if !p.ruby || first < utf8.RuneSelf {
		return first
	}
	encoded := []byte{byte(first)}
	for !utf8.FullRune(encoded) && p.skip(`\`) {
		if p.skip("x") {
			encoded = append(encoded, byte(p.code(start, p.takeAny(hexDigits, 2), 16)))
		} else {
			encoded = append(encoded, byte(p.code(start, p.takeAny(octalDigits, 3), 8)))
		}
	}
	if !utf8.Valid(encoded) {
		p.fail(start, "the bytes are not a character in UTF-8", `write the character itself, or its code as in \u00e9`)
	}
	r, _ := utf8.DecodeRune(encoded)
	return r
}
