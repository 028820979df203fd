package regex

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// The library's own errors quote the text.
var (
	errTimeout = errors.New("the pattern ran out of time; simplify it or raise regex_timeout")
	errStack   = errors.New("the pattern backtracks too deeply; simplify it")
)

type backtracking struct {
	re      *regexp2.Regexp
	numbers []int
	names   []string
}

func newBacktracking(re *regexp2.Regexp) *backtracking {
	b := &backtracking{re: re, numbers: re.GetGroupNumbers()}
	for _, number := range b.numbers {
		name := re.GroupNameFromNumber(number)
		if name == strconv.Itoa(number) {
			name = ""
		}
		b.names = append(b.names, name)
	}
	return b
}

func (b *backtracking) Names() []string { return b.names }

func (b *backtracking) Matches(text []byte) (found bool, err error) {
	err = b.Each(text, func([]int) bool { found = true; return false })
	return found, err
}

func (b *backtracking) Find(text []byte) (first []int, err error) {
	err = b.Each(text, func(match []int) bool { first = slices.Clone(match); return false })
	return first, err
}

// decoded is a text as the engine wants it, with the way back to its bytes, which need not be UTF-8.
type decoded struct {
	runes   []rune
	offsets []int32
	match   []int
}

var decodeds = sync.Pool{New: func() any { return new(decoded) }}

func (b *backtracking) Each(text []byte, more func([]int) bool) error {
	d := decodeds.Get().(*decoded)
	defer decodeds.Put(d)
	d.runes = d.runes[:0]
	d.offsets = d.offsets[:0]
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		d.runes = append(d.runes, r)
		d.offsets = append(d.offsets, int32(at))
		at += size
	}
	d.offsets = append(d.offsets, int32(len(text)))

	// The library's limit starts afresh with each match.
	start := time.Now()
	late := false
	err := b.re.FindRunesMatches(d.runes, 0, func(view regexp2.MatchView) bool {
		d.match = d.match[:0]
		for _, number := range b.numbers {
			if at, length, ok := view.GroupRange(number); ok {
				d.match = append(d.match, int(d.offsets[at]), int(d.offsets[at+length]))
			} else {
				d.match = append(d.match, -1, -1)
			}
		}
		if !more(d.match) {
			return false
		}
		late = time.Since(start) > b.re.MatchTimeout
		return !late
	})
	switch {
	case late || errors.Is(err, regexp2.ErrMatchTimeout):
		return errTimeout
	case err != nil:
		return errStack
	}
	return nil
}
