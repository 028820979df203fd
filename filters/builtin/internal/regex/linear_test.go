package regex

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"
	"testing"
)

func TestOnlyAPatternThatReadsTheTextOverAndOverIsStopped(t *testing.T) {
	text := bytes.Repeat([]byte("a"), 5000)
	for pattern, want := range map[string]error{`a`: nil, `a??`: nil, `a.*b|a`: errTooComplex} {
		err := newLinear(regexp.MustCompile(pattern)).each(text, 1, maxPasses*len(text), func([]int) bool { return true })
		if !errors.Is(err, want) {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func FuzzMatchesOneAtATimeAreThoseFoundAtOnce(f *testing.F) {
	for _, pattern := range []string{``, `a*`, `\b\w`, `^.|$`, `(?m)^(a)|(b)?$`, `\B`, `.`, `(?i)É|\Qa`, `(?U)a+`, `[^a]*?`} {
		f.Add(pattern, []byte("aab é\xc3 a\nb\xffaÉa\n"))
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		re, err := regexp.Compile(pattern)
		if err != nil {
			t.Skip()
		}
		var got [][]int
		err = newLinear(re).each(text, 1, 1<<20, func(match []int) bool {
			got = append(got, match)
			return true
		})
		if want := re.FindAllSubmatchIndex(text, -1); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
