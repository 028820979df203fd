package javaregex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	horizontal = ` \t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}`
	vertical   = `\n\x{0B}\f\r\x{85}\x{2028}\x{2029}`
)

var (
	quoted      = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.`)
	punctuation = regexp.MustCompile(`[[:punct:] ]`)
	property    = regexp.MustCompile(`^[pP](?:\{[^}]*\}|\w)`)
	numbered    = regexp.MustCompile(`^(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|0(?:[0-3][0-7]{2}|[0-7]{1,2})|c[@-_])`)
	unchanged   = regexp.MustCompile(`^(?:x\{[[:xdigit:]]+\}|x[[:xdigit:]]{2}|k<\w+>)`)
	posixName   = regexp.MustCompile(`^(?:Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)$`)
	namePrefix  = regexp.MustCompile(`^(?:Is|script=|sc=|general_category=|gc=)`)
)

// categories are Java's longer names for Unicode's categories.
var categories = map[string]string{
	"Alphabetic": "L", "Letter": "L", "javaLetter": "L", "Lowercase": "Ll", "javaLowerCase": "Ll",
	"Uppercase": "Lu", "javaUpperCase": "Lu", "Digit": "Nd", "javaDigit": "Nd", "Punctuation": "P",
}

// unquote replaces each \Q...\E with escapes.
func unquote(pattern string) string {
	return quoted.ReplaceAllStringFunc(pattern, func(match string) string {
		text, ok := strings.CutPrefix(match, `\Q`)
		if !ok {
			return match
		}
		return punctuation.ReplaceAllString(strings.TrimSuffix(text, `\E`), `\$0`)
	})
}

// escape rewrites what follows a backslash outside a class.
func (r *rewriter) escape() string {
	switch {
	case r.skip("R"):
		return `(?:\r\n|[` + vertical + `])`
	case r.skip("Z"):
		return beforeLastBreak
	}
	text, isClass := r.classEscape()
	if !isClass && (text == horizontal || text == vertical || strings.HasPrefix(text, "[:")) {
		return "[" + text + "]"
	}
	return text
}

// classEscape rewrites what follows a backslash as members of a class, or else as a whole class.
func (r *rewriter) classEscape() (text string, isClass bool) {
	if text := r.take(property); text != "" {
		return propertyOf(text[0] == 'P', strings.Trim(text[1:], "{}")), false
	} else if text := r.take(numbered); text != "" {
		return fmt.Sprintf(`\x{%X}`, runeOf(text)), false
	} else if text := r.take(unchanged); text != "" {
		return `\` + text, false
	}
	switch text = r.next(); {
	case text == "":
		r.fail(`it ends with a lone \`)
	case text == "G", text == "X", text == "N":
		r.fail(`\` + text + " is not supported")
	case text == "h":
		return horizontal, false
	case text == "v":
		return vertical, false
	case text == "H":
		return "[^" + horizontal + "]", true
	case text == "V":
		return "[^" + vertical + "]", true
	case text == "e":
		return `\x1B`, false
	case text == "_", text == "<", text == "'", len(text) > 1: // an engine would refuse these escapes, or give them a meaning
		return text, false
	}
	return `\` + text, false
}

func propertyOf(negated bool, name string) string {
	if posixName.MatchString(name) {
		if negated {
			name = "^" + name
		}
		return "[:" + strings.ToLower(name) + ":]"
	}
	name = namePrefix.ReplaceAllString(name, "")
	if short, ok := categories[name]; ok {
		name = short
	}
	if negated {
		return `\P{` + name + "}"
	}
	return `\p{` + name + "}"
}

// runeOf reads a match of numbered.
func runeOf(text string) rune {
	number := func(digits string, base int) rune {
		n, _ := strconv.ParseUint(digits, base, 16) // the match holds only digits
		return rune(n)
	}
	switch {
	case text[0] == 'c':
		return rune(text[1] ^ 0x40)
	case text[0] == '0':
		return number(text, 8)
	case len(text) > len("u0000"):
		return utf16.DecodeRune(number(text[1:5], 16), number(text[7:], 16))
	}
	return number(text[1:], 16)
}
