package datetime

import (
	"cmp"
	_ "embed" // for the names
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed locales.txt
var localeData string

// Locale holds the words that dates have in one language, and in English.
type Locale struct{ months, days, halves, eras names }

// names holds the spellings of one kind of word, by [bucket] of their first letter. The longest come first.
type names [32][]spelling

type spelling struct {
	letters []rune // folded
	value   int
}

func bucket(first rune) int { return int(first) % len(names{}) }

// oldLanguages are the codes that Java has, or had, in place of today's.
var oldLanguages = map[string]string{"no": "nb", "iw": "he", "in": "id"}

var english = sync.OnceValue(func() *Locale {
	locale, _ := NewLocale("en")
	return locale
})

// NewLocale takes a tag such as "de", "pt-BR" or "fr_FR.UTF-8". A language has the spellings of all its regions.
// The error names the fix.
func NewLocale(tag string) (*Locale, error) {
	language := strings.ToLower(tag)
	if end := strings.IndexAny(language, "-_.@"); end >= 0 {
		language = language[:end]
	}
	language = cmp.Or(oldLanguages[language], language)

	locale := &Locale{}
	if !locale.add(language) {
		return nil, fmt.Errorf("unknown locale %q; use one of %s", tag, strings.Join(languages(), ", "))
	}
	if language != "en" {
		locale.add("en")
	}
	return locale, nil
}

func languages() (codes []string) {
	for line := range strings.Lines(localeData) {
		if code, _, found := strings.Cut(line, " months "); found {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return codes
}

// add reports whether the language is known.
func (l *Locale) add(language string) (known bool) {
	kinds := map[string]*names{"months": &l.months, "days": &l.days, "halves": &l.halves, "eras": &l.eras}
	for line := range strings.Lines(localeData) {
		code, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		kind, values, _ := strings.Cut(rest, " ")
		if code != language || kinds[kind] == nil {
			continue
		}
		known = true
		for value, words := range strings.Split(values, ";") {
			for word := range strings.SplitSeq(words, "|") {
				kinds[kind].add(word, value)
			}
		}
	}
	return known
}

func (n *names) add(word string, value int) {
	if word == "" {
		return
	}
	letters := []rune(strings.Map(fold, word))
	list := &n[bucket(letters[0])]
	*list = append(*list, spelling{letters, value})
	slices.SortStableFunc(*list, func(a, b spelling) int { return len(b.letters) - len(a.letters) })
}

// fold makes the cases of a letter equal, and the kinds of space too.
func fold(r rune) rune {
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return unicode.ToLower(unicode.ToUpper(r)) // by way of upper case, for Turkish ı and Greek ς
}

// foldedRune returns the first letter of a text that is not empty.
func foldedRune(text []byte) (_ rune, size int) {
	if text[0] < utf8.RuneSelf {
		return rune(lower(text[0])), 1
	}
	r, size := utf8.DecodeRune(text)
	return fold(r), size
}

// cutFrom returns what follows the spelling, if text starts with it.
func (sp *spelling) cutFrom(text []byte) (rest []byte, found bool) {
	for _, want := range sp.letters {
		if len(text) == 0 {
			return nil, false
		}
		got, size := foldedRune(text)
		if got != want {
			return nil, false
		}
		text = text[size:]
	}
	return text, true
}

// name reads the longest of the names, with or without a dot after it, and returns its value.
// It leaves the literal that the pattern has next, unless that is 0.
func (s *scanner) name(n *names, next byte) (value int) {
	if len(s.rest) == 0 {
		s.failed = true
		return 0
	}
	leavesNext := func(rest []byte) bool { return next == 0 || len(rest) > 0 && lower(rest[0]) == next }
	first, _ := foldedRune(s.rest)
	candidates := n[bucket(first)]
	for i := range candidates {
		rest, found := candidates[i].cutFrom(s.rest)
		if len(rest) > 0 && rest[0] == '.' && leavesNext(rest[1:]) {
			rest = rest[1:]
		}
		if found && leavesNext(rest) {
			s.rest = rest
			return candidates[i].value
		}
	}
	s.failed = true
	return 0
}
