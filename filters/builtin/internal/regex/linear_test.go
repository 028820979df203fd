package regex

import (
	"reflect"
	"regexp"
	"testing"
)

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
		err = newLinear(re).each(text, 1, func(match []int) bool {
			got = append(got, match)
			return true
		})
		if want := re.FindAllSubmatchIndex(text, -1); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
