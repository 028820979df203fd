package pattern

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// unfiltered returns a matcher that has to run the pattern to learn that a text does not match.
func unfiltered(p *Pattern) *Matcher {
	bare := *p
	bare.literals = nil
	bare.dfa = suspectsAll
	return bare.NewMatcher()
}

func TestManyWildcardsMissALongTextInTheFastStage(t *testing.T) {
	trace := "ERROR boom\n" + strings.Repeat("\tat com.example.App.run(App.java:12) [app.jar:1.0] - é\n", 2000)
	for _, expr := range []string{
		`(.*?) (.*?) (.*?) (.*?) (.*?) (.*) took (?>\d+)`,
		`(.*)\((.*):(.*)\)(.*)\](.*)!`,
		`^(\S+)\s+(.*?)\[(.*)\] (.*?) (\S+) (?<!\d)\d+$`,
		`.*x\d`,
		`\w+@`,
		`[a-z](?:[a-z.]+)+://`,
		accessLog,
	} {
		for _, options := range []Options{grok, ruby} {
			m := unfiltered(mustCompile(t, expr, options))
			if found, err := m.Match([]byte(trace)); found || err != nil || m.stage != fastStage {
				t.Errorf("%#q gives %v, %v in stage %d", expr, found, err, m.stage)
			}
		}
	}
}

func TestWhatWouldBeExponentialOrQuadraticTakesLinearSteps(t *testing.T) {
	text := []byte(strings.Repeat("a", 20_000) + "!")
	for _, expr := range []string{
		`(a|aa)+$`, `(a*)*b`, `(?:a+a+)+b`, `(?:aa)*b`, `(?:a?){30}b`,
		`(?>a|b)(?:a|aa)+$`, `(?=(?:a|aa)+$)`, `(?>(?:a|aa)+b)`, `(?=.*!)(?=.*b)`, `(?!.*!)a`,
	} {
		for _, options := range []Options{{}, ruby} {
			m := unfiltered(mustCompile(t, expr, options))
			if found, err := m.Match(text); found || err != nil || m.budget.used > 200*len(text) {
				t.Errorf("%#q gives %v, %v after %d steps", expr, found, err, m.budget.used)
			}
		}
	}
}

func TestAMatchAfterMuchBacktrackingIsThatOfPackageRegexp(t *testing.T) {
	const expr = `((?:a|aa)+)(b+)c`
	text := []byte(strings.Repeat("a", 100) + "bb aabbc")
	m := mustCompile(t, expr, Options{}).NewMatcher()
	got, err := m.Find(text, 0)
	if err != nil || !slices.Equal(got, regexp.MustCompile(expr).FindSubmatchIndex(text)) || m.stage != memoStage {
		t.Errorf("got %v, %v in stage %d", got, err, m.stage)
	}
}

func TestEachDoesNotRereadTheTextForEveryMatch(t *testing.T) {
	text := strings.Repeat("a", 20_000)
	m := mustCompile(t, `a.*b|a`, Options{}).NewMatcher()
	matches, err := allMatches(m, text)
	if err != nil || len(matches) != len(text) || m.budget.used > 50*len(text) {
		t.Errorf("got %d matches, %v after %d steps", len(matches), err, m.budget.used)
	}
}

func TestRereadingInLockstepHasALimit(t *testing.T) {
	m := mustCompile(t, `a.*b|a`, Options{}).NewMatcher()
	m.begin([]byte(strings.Repeat("a", 1000)))
	m.enter(lockstepStage)
	m.budget.reread = spareRereads
	var err error
	from := 0
	for ; err == nil && from < 1000; from++ {
		_, err = m.search(from)
	}
	if !errors.Is(err, ErrTooManyRereads) || from < maxRereads {
		t.Errorf("got %v after %d searches", err, from)
	}
}

func TestARepeatedClassNeedsNoStack(t *testing.T) {
	text := []byte(strings.Repeat("word é ", 2_000_000) + "took 5")
	m := mustCompile(t, `(?<a>.*?) (?<b>[^"]*) took (?<c>(?>\d+|-))`, grok).NewMatcher()
	match, err := m.Find(text, 0)
	if err != nil || string(Group(text, match, 3)) != "5" || m.stage != fastStage {
		t.Errorf("got %v, %v in stage %d", match, err, m.stage)
	}
}

func TestAFullStackFailsOnlyAPatternThatIsNotRegular(t *testing.T) {
	text := []byte(strings.Repeat("a", maxFrames/2) + "b")
	m := mustCompile(t, `^(a|ab)*b$`, ruby).NewMatcher()
	match, err := m.Find(text, 0)
	if want := []int{0, len(text), len(text) - 2, len(text) - 1}; err != nil || !slices.Equal(match, want) || m.stage != lockstepStage {
		t.Errorf("got %v, %v in stage %d", match, err, m.stage)
	}
	if m.stack != nil {
		t.Errorf("the matcher keeps %d frames", cap(m.stack))
	}
	if _, err := mustCompile(t, `^(a|ab)*b(?!cd)`, ruby).NewMatcher().Find(text, 0); !errors.Is(err, ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestAFullMemoHandsOverToLockstep(t *testing.T) {
	text := strings.Repeat("a", stepsAtOnce) + "bc"
	m := mustCompile(t, `(a|ab)*c`, ruby).NewMatcher()
	m.begin([]byte(text))
	m.enter(memoStage)
	m.memo.rowWords = maxMemoWords + 1 // as for a huge text
	if match, err := m.search(0); err != nil || describe(text, match) != text+"|ab" || m.stage != lockstepStage {
		t.Errorf("got %v, %v in stage %d", match, err, m.stage)
	}
}

func TestARunawayFailsOnlyThatText(t *testing.T) {
	slow := []byte(strings.Repeat("a", 200) + "!")
	for _, timeout := range []time.Duration{0, 10 * time.Millisecond} {
		m := mustCompile(t, `^(a|aa)+\1$`, Options{Syntax: Ruby, Timeout: timeout}).NewMatcher()
		if _, err := m.Match(slow); !errors.Is(err, ErrTooSlow) {
			t.Errorf("got %v", err)
		}
		if got := m.Explain(slow); got.TextOffset != 200 {
			t.Errorf("got %+v", got)
		}
		if found, err := m.Match([]byte("aa")); !found || err != nil {
			t.Errorf("the next text gives %v, %v", found, err)
		}
	}
}

func TestTheTimeoutSparesARegularPattern(t *testing.T) {
	m := unfiltered(mustCompile(t, `(a|aa)+$`, Options{Timeout: time.Nanosecond}))
	if found, err := m.Match([]byte(strings.Repeat("a", 20_000) + "!")); found || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestLargeCountsMakeSmallPrograms(t *testing.T) {
	p := mustCompile(t, strings.Repeat("(?:", 20)+"ab"+strings.Repeat("){2,100000}", 20), ruby)
	if size := len(p.fast.insts) + len(p.plain().insts); size > 1000 {
		t.Errorf("%d instructions", size)
	}
}

func TestAFullAutomatonChangesNoAnswer(t *testing.T) {
	expr := "a" + strings.Repeat("[ab]", 16) + "$" // it has a state for each ending of 17 letters
	p := mustCompile(t, expr, Options{})
	m := p.NewMatcher()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := strings.NewReplacer("0", "a", "1", "b").Replace(fmt.Sprintf("%064b", random.Uint64()))
		if found, err := m.Match([]byte(text)); err != nil || found != (text[len(text)-17] == 'a') {
			t.Fatalf("%s gives %v, %v", text, found, err)
		}
	}
	if states := p.dfa().states; len(states.all) != states.room {
		t.Errorf("%d states of %d", len(states.all), states.room)
	}
}
