package pattern

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	quickSeeds    = 600
	textsEachSeed = 12
)

func TestAgreesWithPackageRegexp(t *testing.T)             { forSeeds(t, compareWithRegexp) }
func TestAgreesWithRegexp2(t *testing.T)                   { forSeeds(t, compareWithRegexp2) }
func TestListFindsTheFirstPatternThatMatches(t *testing.T) { forSeeds(t, compareList) }
func TestStagesAgreeInRubysSyntax(t *testing.T)            { forSeeds(t, compareStages) }

func FuzzListFindsTheFirstPatternThatMatches(f *testing.F) { f.Fuzz(compareList) }
func FuzzAgreesWithPackageRegexp(f *testing.F)             { f.Fuzz(compareWithRegexp) }
func FuzzAgreesWithRegexp2(f *testing.F)                   { f.Fuzz(compareWithRegexp2) }
func FuzzStagesAgreeInRubysSyntax(f *testing.F)            { f.Fuzz(compareStages) }

// FuzzAnyExpression gives the parsers what no grammar would.
func FuzzAnyExpression(f *testing.F) {
	for _, expr := range []string{
		``, `(?i)É|\Qa`, `(?U)a+`, `(?m)^(a)|(b)?$`, `(?<n>a)\k<n>(?(<n>)b|c)`, `[[:^alpha:]a-c&&[^\d]]{,2}+`,
		`(?x) a # b`, `\xc3\xa9\u{e9}\p{^Greek}\cA\012`, `(?<=(a+))\1(?!b)[a-z-[b]]`,
	} {
		f.Add(expr, "aab é\xc3 a\nb\xffaÉa\n")
	}
	f.Fuzz(func(t *testing.T, expr, text string) {
		if len(expr) > 200 || len(text) > 200 {
			t.Skip()
		}
		if re, err := regexp.Compile(expr); err == nil {
			checkAllStages(t, mustCompile(t, expr, Options{}), expr, text, re.FindAllSubmatchIndex([]byte(text), -1))
		}
		for _, syntax := range []Syntax{RE2, Ruby} {
			p, err := Compile(expr, Options{Syntax: syntax, Timeout: 10 * time.Millisecond})
			var mistake *SyntaxError
			if err == nil {
				checkStagesAgree(t, p, expr, text)
				p.NewMatcher().Explain([]byte(text))
			} else if !errors.As(err, &mistake) || mistake.Offset > len(expr) {
				t.Errorf("%#q is refused with %#v", expr, err)
			}
		}
	})
}

func forSeeds(t *testing.T, compare func(*testing.T, uint64)) {
	for seed := uint64(0); seed < quickSeeds && !t.Failed(); seed++ {
		compare(t, seed)
	}
}

func compareWithRegexp(t *testing.T, seed uint64) {
	g := newGenerator(standardGrammar, seed)
	expr := g.expr()
	re, err := regexp.Compile(expr)
	if err != nil { // its counts are too large
		return
	}
	p := mustCompile(t, expr, Options{})
	for range textsEachSeed {
		text := g.text()
		checkAllStages(t, p, expr, text, re.FindAllSubmatchIndex([]byte(text), -1))
	}
}

func compareWithRegexp2(t *testing.T, seed uint64) {
	g := newGenerator(extendedGrammar, seed)
	expr := "(?=)" + g.expr()
	re, err := regexp2.Compile(unoptimized(expr), regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	if err != nil { // it has \1 but no group
		return
	}
	re.MatchTimeout = 100 * time.Millisecond
	p := mustCompile(t, expr, Options{})
	for range textsEachSeed {
		text := g.text()
		if want, err := regexp2Matches(re, text); err == nil {
			checkAllStages(t, p, expr, text, want)
		}
	}
}

// unoptimized keeps regexp2 from joining nested repeats, which it gets wrong: it finds (?>a{1,3}){2,} in "aa".
func unoptimized(expr string) string {
	return strings.NewReplacer("(?>", `(?>(?!\x00)`, "(?:", `(?:(?!\x00)`).Replace(expr)
}

func compareStages(t *testing.T, seed uint64) {
	g := newGenerator(rubyGrammar, seed)
	expr := g.expr()
	p := mustCompile(t, expr, Options{Syntax: Ruby, Timeout: 20 * time.Millisecond})
	for range textsEachSeed {
		checkStagesAgree(t, p, expr, g.text())
	}
}

func compareList(t *testing.T, seed uint64) {
	g := newGenerator(standardGrammar, seed)
	var references []*regexp.Regexp
	var patterns []*Pattern
	for range g.IntN(5) {
		expr, _ := g.alternatives(1)
		if re, err := regexp.Compile(expr); err == nil {
			references = append(references, re)
			patterns = append(patterns, mustCompile(t, expr, Options{}))
		}
	}
	m := NewList(patterns...).NewMatcher()
	for range textsEachSeed {
		text := g.text()
		want := slices.IndexFunc(references, func(re *regexp.Regexp) bool { return re.MatchString(text) })
		got, match, err := m.Find([]byte(text))
		if err != nil || got != want || want >= 0 && !slices.Equal(match, references[want].FindStringSubmatchIndex(text)) {
			t.Errorf("%v in %q gives pattern %d, %v, %v; want pattern %d", references, text, got, match, err, want)
		}
	}
}

func regexp2Matches(re *regexp2.Regexp, text string) (matches [][]int, err error) {
	runes := []rune(text)
	offset := func(index int) int { return len(string(runes[:index])) }
	err = re.FindRunesMatches(runes, 0, func(view regexp2.MatchView) bool {
		var match []int
		for _, number := range re.GetGroupNumbers() {
			if start, length, ok := view.GroupRange(number); ok {
				match = append(match, offset(start), offset(start+length))
			} else {
				match = append(match, -1, -1)
			}
		}
		matches = append(matches, match)
		return true
	})
	return matches, err
}

func checkStagesAgree(t *testing.T, p *Pattern, expr, text string) {
	t.Helper()
	if want, err := allMatches(withoutShortcuts(p).NewMatcher(), text); err == nil {
		checkAllStages(t, p, expr, text, want)
	}
}

// checkAllStages checks every match of the whole engine, and of the memo stage alone, and the first match of the lockstep stage.
func checkAllStages(t *testing.T, p *Pattern, expr, text string, want [][]int) {
	t.Helper()
	afterMiss := p.NewMatcher()
	afterMiss.missed = true
	for name, m := range map[string]*Matcher{"a new matcher": p.NewMatcher(), "after a miss": afterMiss, "memo": withoutShortcuts(p).NewMatcher()} {
		got, err := allMatches(m, text)
		if errors.Is(err, ErrTooSlow) && !p.plain().regular {
			continue
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %#q in %q gives %v, %v; want %v", name, expr, text, got, err, want)
		}
	}
	if !p.plain().regular {
		return
	}
	m := p.NewMatcher()
	m.begin([]byte(text))
	m.enter(lockstepStage)
	got, err := m.search(0)
	if err != nil || !slices.Equal(got, append(want, nil)[0]) {
		t.Errorf("lockstep: %#q in %q gives %v, %v; want the first of %v", expr, text, got, err, want)
	}
}

// withoutShortcuts returns a pattern that starts in the memo stage, and tries every start.
func withoutShortcuts(p *Pattern) *Pattern {
	plain := *p
	plain.firstStage = memoStage
	plain.literals = nil
	plain.starts = starts{first: anyByte.table(), leadingRun: -1}
	plain.dfa = suspectsAll
	return &plain
}

var suspectsAll = func() func() *dfa {
	empty, _ := Compile("", Options{})
	return empty.dfa
}()

func allMatches(m *Matcher, text string) (matches [][]int, err error) {
	err = m.Each([]byte(text), func(match []int) bool {
		matches = append(matches, slices.Clone(match))
		return true
	})
	return matches, err
}

func mustCompile(t testing.TB, expr string, options Options) *Pattern {
	t.Helper()
	p, err := Compile(expr, options)
	if err != nil {
		t.Fatalf("%#.200q: %v", expr, err)
	}
	return p
}
