package javaregex

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// test/migration compares what such patterns match with Java itself.
func TestRewrite(t *testing.T) {
	for _, c := range []struct {
		java string
		use  Use
		want string
	}{
		{`^(\d+)\s(?<name>.*?)(?<!x)\1$`, OneLine, `^(\d+)\s(?<name>.*?)(?<!x)\1$`},
		{`a++(bc)*+[d]{1,2}+`, OneLine, `(?>a+)(?>(bc)*)(?>[d]{1,2})`},
		{`\Qa.b\E+\Q(`, OneLine, `a\.b+\(`},
		{`\p{Alpha}[\P{Digit}_]\p{IsHan}\p{javaLowerCase}`, OneLine, `[[:alpha:]][[:^digit:]_]\p{Han}\p{Ll}`},
		{`\u00e9\uD83D\uDE00\0101\cA\e\_`, OneLine, `\x{E9}\x{1F600}\x{41}\x{1}\x1B_`},
		{`[a-z&&[^b]]`, OneLine, `(?:(?=(?:[a-z]))(?:[^b]))`},
		{"(?xi) a b # note\n c", OneLine, `(?i)abc`},
		{`a.$`, Search, `a[^\r\n]\r?\n?$`},
		{`(?s:.).$`, Replace, `(?s:.)[^\r\n]` + beforeLastBreak},
		{`(?m)a$`, Search, `(?m)a` + beforeAnyBreak},
	} {
		if got, err := Rewrite(c.java, c.use); err != nil || got.Text != c.want {
			t.Errorf("%s gives %s, %v; want %s", c.java, got.Text, err, c.want)
		}
	}
}

func TestRewriteNamesWhatIsWrong(t *testing.T) {
	for java, want := range map[string]string{
		`(a`: "a ( is not closed", `a)`: "a ) has no (", `[a`: "a [ is not closed", `a\`: `it ends with a lone \`,
		`\Ga`: `\G is not supported`, `(?U)a`: "the flag U is not supported",
		strings.Repeat("[", 100): "character classes are nested too deeply", strings.Repeat("a", maxPattern+1): "a pattern may have 16 KiB",
	} {
		if _, err := Rewrite(java, Search); err == nil || err.Error() != want {
			t.Errorf("%.20s gives %v, want %s", java, err, want)
		}
	}
}

func TestOnlyPatternsThatCanMatchTwiceBacktrack(t *testing.T) {
	for text, want := range map[string]bool{`(.*)`: true, `a|b?`: true, `\s*$`: true, `a{0,2}`: true, `^(.*)$`: false, `a+b*`: false, `$`: false} {
		if got := (Pattern{Text: text}).ForEveryMatch(); (got != text) != want {
			t.Errorf("%s becomes %s", text, got)
		}
	}
}

// alike matches patterns made only of what Java and Go read in the same way.
var alike = regexp.MustCompile(`^(?:[a-z0-9 .^$|()*+?]|\\[dwbs.]|\[\^?[a-z0-9]+\])*$`)

// FuzzRewrite checks that a pattern keeps its groups and, on one line, its matches.
func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{`^(a|b)+\d*.$`, `(?<n>[a-c&&[^b]]++)\k<n>`, `(?x) a #b`, `\Q(\E\p{L}\u0041`, `(?i:a)(?-s)[]^]`} {
		f.Add(seed, "ab1c")
	}
	f.Fuzz(func(t *testing.T, java, line string) {
		for _, use := range []Use{OneLine, Search, Replace} {
			p, err := Rewrite(java, use)
			if err != nil {
				continue
			}
			p.ForEveryMatch()
			rewritten, err := regexp.Compile(p.Text)
			if err != nil {
				continue
			}
			if rewritten.NumSubexp() != p.Groups {
				t.Fatalf("%s has %d groups, not %d", p.Text, rewritten.NumSubexp(), p.Groups)
			}
			plain, err := regexp.Compile(java)
			if err != nil || !alike.MatchString(java) || strings.Contains(java, "(?") || strings.ContainsAny(line, "\r\n") {
				continue
			}
			got := rewritten.FindStringSubmatchIndex(line)
			want := plain.FindStringSubmatchIndex(line)
			if !slices.Equal(got, want) {
				t.Fatalf("%s matches %v, want %v", p.Text, got, want)
			}
		}
	})
}
