package pattern

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// example gives the first match as the texts of its groups, joined by |. A group that took no part is <nil>.
type example struct{ expr, text, want string }

const noMatch = "<no match>"

func checkExamples(t *testing.T, options Options, examples []example) {
	t.Helper()
	for _, e := range examples {
		p := mustCompile(t, e.expr, options)
		match, err := p.NewMatcher().Find([]byte(e.text), 0)
		if got := describe(e.text, match); got != e.want || err != nil {
			t.Errorf("%#q in %q gives %q, %v; want %q", e.expr, e.text, got, err, e.want)
		}
		checkStagesAgree(t, p, e.expr, e.text)
	}
}

func describe(text string, match []int) string {
	if match == nil {
		return noMatch
	}
	var groups []string
	for group := range slices.Chunk(match, 2) {
		if group[0] < 0 {
			groups = append(groups, "<nil>")
		} else {
			groups = append(groups, text[group[0]:group[1]])
		}
	}
	return strings.Join(groups, "|")
}

var (
	ruby = Options{Syntax: Ruby}
	grok = Options{Syntax: Ruby, DotAll: true}
)

func TestRubysLinesAndOptions(t *testing.T) {
	checkExamples(t, ruby, []example{
		{`^b$`, "a\nb\nc", "b"},
		{`\n^`, "a\n", noMatch},
		{`\Ab`, "a\nb", noMatch},
		{`a\z`, "a\n", noMatch},
		{`a\Z`, "a\n", "a"},
		{`a.*`, "ab\nc", "ab"},
		{`(?m)a.*`, "ab\nc", "ab\nc"},
		{`(?i)é(?-i)b`, "Éb ÉB", "Éb"},
		{`(?i:a)b`, "AB Ab", "Ab"},
		{`a(?i)b|c`, "c aC", "aC"},
		{"(?x) a + \\  [ ] # comment\n b", "aa  b", "aa  b"},
		{`a(?#comment)+`, "aa", "aa"},
		{`a\Rb\Rc`, "a\r\nb\u2028c", "a\r\nb\u2028c"},
		{`\R\n`, "\r\n", noMatch},
	})
}

func TestGrokKeepsAWholeStackTrace(t *testing.T) {
	checkExamples(t, grok, []example{
		{`^(?<level>\w+) (?<message>.*)`, "WARN x\n\tat y\n\tat z", "WARN x\n\tat y\n\tat z|WARN|x\n\tat y\n\tat z"},
		{`(?-m:.*)`, "x\ny", "x"},
	})
}

func TestRubysRepeats(t *testing.T) {
	checkExamples(t, ruby, []example{
		{`<.?*>`, "<a><b>", "<a><b>"},
		{`a{,2}`, "aaa", "aa"},
		{`a{,}`, "a{,}", "a{,}"},
		{`{"a":{x}`, `{"a":{x}`, `{"a":{x}`},
		{`ba{2}?`, "ba baa", "b"},
		{`a{1,2}?`, "aa", "a"},
		{`a{1,2}+`, "aaaaa", "aaaaa"},
		{`a++a`, "aaa", noMatch},
		{`(?>ab|a)b`, "ab", noMatch},
		{`(?:(a)|b)*`, "ab", "ab|a"},
		{`(a*)*`, "b", "|"},
		{`(a|)*`, "aab", "aa|"},
		{`(|a)*`, "aa", "|"},
		{`(|a)+b`, "aab", "aab|"},
		{`(?:^|a){2}b`, "ab", "ab"},
		{`(?:(?:(?:ab){1,9000}c){2,9000}d){1,9000}`, "abcd ababcabcdabcabcdabcd", "ababcabcdabcabcd"},
	})
}

func TestRubysClasses(t *testing.T) {
	checkExamples(t, ruby, []example{
		{`(/[[[:alnum:]]_.-]*)+`, "in /srv/däta/x_1.log!", "/srv/däta/x_1.log|/x_1.log"},
		{`[a-z&&[^aeiou]]+`, "about", "b"},
		{`[^a-c&&b-d]+`, "bcade", "ade"},
		{`[[:^alpha:]]+`, "é12é", "12"},
		{`[[:punct:]]+`, "a$+«!", "$+«!"},
		{`[]a]+[\w-.]+[+--]`, "]a-.,", "]a-.,"},
		{`\h+\H`, "xfF0g", "fF0g"},
		{`\p{Greek}\p{^lu}\P{Alpha}\p{Uppercase Letter}`, "λa1É", "λa1É"},
		{`(?i)[^k]`, "K", noMatch},
		{`\x41\u00e9\u{20ac}\xc3\xa9\101\cA\e[\b]\y`, "Aé€éA\x01\x1b\by", "Aé€éA\x01\x1b\by"},
	})
}

func TestInRubyOnlyWordBoundariesAndPOSIXClassesGoBeyondASCII(t *testing.T) {
	checkExamples(t, ruby, []example{
		{`\w|\d|\s`, "é٣\u00a0", noMatch},
		{`\b\w+\b`, "café au", "au"},
		{`[[:alpha:]][[:digit:]][[:space:]]`, "é٣\u00a0", "é٣\u00a0"},
		{`(?u)\w\d\s`, "é٣\u00a0", "é٣\u00a0"},
		{`(?a)\b[[:alpha:]]+\b`, "café", "caf"},
	})
}

func TestRubysLookaroundAndReferences(t *testing.T) {
	checkExamples(t, ruby, []example{
		{`(?<![0-9.])\d+(?!\.)`, "1.25 7", "7"},
		{`(?<=a|bc)d`, "cd bcd", "d"},
		{`(?=(a+))a`, "aaa", "a|aaa"},
		{`(?!(a)b)a`, "ab ac", "a|<nil>"},
		{`(["'])(.*?)\1`, `"it's"`, `"it's"|"|it's`},
		{`(?i)(?<w>é+) \k<w>`, "éé Éé", "éé Éé|éé"},
		{`(?<n>a)(?<n>b)\k<n>`, "aba", "aba|a|b"},
		{`(a)(b)\k<-2>`, "aba", "aba|a|b"},
		{`(a)|\1b`, "b", noMatch},
		{`(<)?a(?(1)>|!)`, "<a!", "a!|<nil>"},
		{`\Ga`, "ba", noMatch},
	})
}

func TestNamesAreThoseOfGrok(t *testing.T) {
	p := mustCompile(t, `(x)(?<[a][b]>.)(?<a.b>.)(?'x:int'.)(?<@c-d>.)(?<a.b>.)`, ruby)
	if want := []string{"", "[a][b]", "a.b", "x:int", "@c-d", "a.b"}; !slices.Equal(p.Names(), want) {
		t.Errorf("got %q", p.Names())
	}
}

func TestAStrayByteIsOneCharacter(t *testing.T) {
	for _, options := range []Options{{}, ruby} {
		checkExamples(t, options, []example{
			{`^(.)([^a])(\S)(.)$`, "\xff\xe2\x82é", "\xff\xe2\x82é|\xff|\xe2|\x82|é"},
			{`(.*)(.)`, "a€", "a€|a|€"},
			{`(?<=\W)a`, "\xa9a", "a"},
			{`\w|[[:alpha:]]`, "\xe9", noMatch},
		})
	}
}

func TestTheExtensionsOfRE2(t *testing.T) {
	checkExamples(t, Options{}, []example{
		{`(?<=^\w+=)\d+`, "key=12", "12"},
		{`(?=)^b|a$`, "a\nb", noMatch},
		{`(?=)(?ms)^b.`, "a\nb\n", "b\n"},
		{`(?=)a(?i)b|c`, "C", "C"},
		{`(?=)\Qa.\E+\pL[[:alpha:]]`, "a..éé a..éa", "a..éa"},
		{`(?=)[a-z-[aeiou]]+[[a]`, "abc[", "bc["},
		{`(?=)a{1,2}+a`, "aa", noMatch},
		{`(?P<n>a)(b)(?P=n)\2`, "abab", "abab|a|b"},
		{`(?=)(?:(?<n>a)|(?<n>b))`, "b", "b|b"},
		{`(a\1?)+`, "aaa", "aaa|aa"},
	})
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	for _, c := range []struct {
		options Options
		expr    string
		offset  int
		want    string
	}{
		{ruby, `ab(c(d)`, 2, "missing closing ): `(c(d)`; correct the pattern"},
		{ruby, `ab)`, 2, "unexpected )"},
		{ruby, `a[bc`, 1, "missing closing ]"},
		{ruby, `a|*b`, 2, "nothing to repeat"},
		{ruby, `a{3,2}`, 1, "smaller one first"},
		{ruby, `a{100001}`, 1, "past 100000"},
		{ruby, `a[z-a]`, 2, "lower end first"},
		{ruby, `[a-\d]`, 1, `write \-`},
		{ruby, `[[:letter:]]`, 1, "such as [:alpha:]"},
		{ruby, `a\p{Klingon}`, 1, "unknown character property"},
		{ruby, `a(?s).`, 1, "or m, which lets . match a line feed"},
		{ruby, `(?<>a)`, 0, "(?<name>...)"},
		{ruby, `(a)\2`, 3, "does not exist"},
		{ruby, `(?<n>a)\1`, 7, `write \k<name>`},
		{ruby, `(?<n>a)\g<n>`, 7, "write the group's pattern out again"},
		{ruby, `C:\users`, 2, `write \\ for a backslash`},
		{ruby, `caf\xe9`, 3, `\u00e9`},
		{ruby, "caf\xe9", 3, "save the pattern as UTF-8"},
		{ruby, `a\`, 1, "a lone"},
		{ruby, strings.Repeat("(", 5000), 1000, "1000 levels"},
		{ruby, "a" + strings.Repeat("*", 5000), 1001, "1000 levels"},
		{ruby, strings.Repeat("a", 1<<20+1), 0, "over 1 MiB"},
		{Options{}, `ab\y`, 2, "invalid escape sequence"},
		{Options{}, `ab++`, 2, "(?>a+)"},
		{Options{}, `(?=a)b**`, 7, "a repeat follows a repeat"},
	} {
		_, err := Compile(c.expr, c.options)
		var mistake *SyntaxError
		if !errors.As(err, &mistake) || mistake.Offset != c.offset || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%#.40q gives %#.200v; want %q at %d", c.expr, err, c.want, c.offset)
		}
	}
}
