package engine_test

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestAnEventOnWhichWhenFailsIsADeadLetterThatCanBeReplayed(t *testing.T) {
	t.Parallel()
	config := oneWay + `
		sources.in = { type = "feed", interceptors = "one", channels = "c" }
		interceptors.one = { type = "script", mark = "!", when = "body.n > 1" }`
	a := agenttest.Start(t, setup("", config))
	a.Feed("in", agenttest.Lines(`{"n":"x"}`, `{"n":1}`, `{"n":"y"}`, `{"n":2}`, "text", `{"n":"z"}`)...)
	a.Feed("in", agenttest.Lines(`{"n":"alone"}`)...)
	wantBodies(t, a.Await("out", 3), `{"n":1}`, `{"n":2}!`, "text")
	agenttest.Eventually(t, "the letters are stored", func() bool { return len(a.DeadLetters()) == 4 })
	if letter := a.DeadLetters()[0]; letter.Stage != "interceptor one" || !strings.HasPrefix(letter.Reason, "when: cannot tell") {
		t.Errorf("the letter is %+v", letter)
	}

	if _, err := a.Edit(strings.Replace(config, "> 1", "!= 1", 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := adminOf(t, a).Replay(t.Context(), admin.Replay{}); err != nil {
		t.Fatal(err)
	}
	wantBodies(t, a.Await("out", 7)[3:], `{"n":"x"}!`, `{"n":"y"}!`, `{"n":"z"}!`, `{"n":"alone"}!`)
}

func TestRulesChooseTheFirstMatchOrAll(t *testing.T) {
	t.Parallel()
	for match, second := range map[string][]string{"first": {"2"}, "all": {"9", "2"}} {
		a := agenttest.Start(t, setup("", threeWays+`
			[selectors.s]
			type = "rules"
			match = "`+match+`"
			rules = [{ when = "body > 5", channels = "a" }, { when = "body > 1", optional = "c" }]
			default = "b"`))
		a.Feed("in", agenttest.Lines("9", "2", `"x"`, "0", "text")...)
		wantBodies(t, a.Await("b", 2), "0", "text")
		stop(t, a)
		wantBodies(t, a.Received("a"), "9")
		wantBodies(t, a.Received("c"), second...)
		if letters := a.DeadLetters(); len(letters) != 1 || !strings.HasPrefix(letters[0].Reason, "rule 1: ") {
			t.Errorf("the letters are %+v", letters)
		}
	}
}

func TestCheckRefusesBadRules(t *testing.T) {
	for rules, want := range map[string]string{
		`{ when = "status > 1", channels = "a" }`:                          `rule 1: column 1`,
		`{ when = "true", channels = ["a", "b", "c"] }, { when = "true" }`: "rule 2: it names no channel",
		`{ when = "true", channels = ["a", "b", "c", "elsewhere"] }`:       "elsewhere",
	} {
		err := agenttest.Check(t, setup("", threeWays+`selectors.s = { type = "rules", rules = [`+rules+`] }`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", rules, err)
		}
	}
}
