package edit

import (
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// check sends cases through steps, which are TOML tables with commas between them.
func check(t *testing.T, steps string, cases ...bt.Case) {
	t.Helper()
	bt.Check(t, Interceptor, "steps = ["+steps+"]", cases...)
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, "../../../docs/edit.md") }

func TestTheSampleDoesWhatTheManualShows(t *testing.T) {
	_, keys, _ := strings.Cut(sample, `type = "edit"`)
	bt.Check(t, Interceptor, keys,
		bt.Case{
			In:      `{"lvl":"warn","app":"Shop","cookie":"x","debug_sql":"…","user":{"id":7,"password":"hunter2"}}`,
			Body:    `{"app":"shop","user":{"id":7,"password":"****"},"log":{"level":"warn"},"env":"production"}`,
			Headers: bt.H{"key": "7"},
		},
		bt.Case{In: `{"level":"DEBUG"}`, Dropped: true})
}

func TestWhatNoStepTouchesStaysByteForByte(t *testing.T) {
	const rest = `"id" : 18446744073709551615, "p":1.50,"e":1E+2,"s":"\u00e9\/","o":{ "k":[ 1 ,2 ] }`
	check(t, `{ rename = "body.a", to = "body.b" }, { remove = "body.**.x" }, { mask = "body", pattern = "secret" },
		{ replace_dots = "body" }, { set = "body.n", to = 2 }`,
		bt.Case{In: "\uFEFF{\"a\":1.0," + rest + `,"x":0,"n": 1 }` + "\r\n", Body: "\uFEFF{\"b\":1.0," + rest + `,"n": 2 }` + "\r\n"})
}

func TestAMissingSourceDoesNothing(t *testing.T) {
	check(t, `{ rename = "body.x", to = "body.a" }, { rename = "headers.x", to = "body.a" }, { rename = "body.x", to = "headers.a" },
		{ rename = "body.x", to = "body.y.z" }, { rename = "body.x", to = "body.x.z" }, { rename = "body.a.x", to = "body.a" },
		{ copy = "body.x", to = "body.a" }, { remove = ["body.x.y", "headers.x"] }, { mask = ["body.x", "headers.x"] },
		{ set = "body.a", to = "body.x" }, { set = "body.a", to = "lower(body.n)" }, { set = "body.a", to = "body.n" },
		{ set = "body.a", to = "body.a > 5 ? 0 : nil" }, { set = "headers.a", to = "body.x" }, { set = "body", to = "body.x" },
		{ unwrap = "body.x" }, { split = "body.x" }, { replace_dots = "body.x" }`,
		bt.Case{In: `{"a":1,"n":null}`})
}

func TestEachStepSeesTheOnesBefore(t *testing.T) {
	check(t, `{ set = "body.n", to = "body.n + 1" }, { drop = true, when = "body.n == 2" }, { fail = "too many", when = "body.n == 3" },
		{ set = "headers.seen", to = "text" }, { set = "body.n", to = 0 }`,
		bt.Case{In: `{"n":0}`, Headers: bt.H{"seen": `{"n":1}`}},
		bt.Case{In: `{"n":1}`, Dropped: true},
		bt.Case{In: `{"n":2}`, Fails: "step 3 (fail): too many"})
}

func TestBodiesThatAreNotJSON(t *testing.T) {
	const text = "[INFO] done"
	const broken = `{"a":"secret","b":`
	check(t, `{ rename = "headers.a", to = "headers.b" }, { drop = true, when = 'text == "noise"' }, { rename = "body.a", to = "body.b" },
		{ replace_dots = "body" }, { split = "body" }, { keep = "headers.b" }, { mask = "headers.c" }`,
		bt.Case{In: text, InHeaders: bt.H{"a": "1"}, Headers: bt.H{"b": "1"}}, bt.Case{In: "noise", Dropped: true})
	check(t, `{ set = "body.a", to = 1 }`,
		bt.Case{In: text, Fails: `{ wrap = "body.message" }`}, bt.Case{In: "42", Fails: "the body is text"},
		bt.Case{In: broken, Fails: "not valid JSON"}, bt.Case{In: "", Body: `{"a":1}`})
	check(t, `{ remove = "body.a" }`, bt.Case{In: text}, bt.Case{In: ""},
		bt.Case{In: broken, Fails: "not valid JSON"}, bt.Case{In: " [ " + broken, Fails: "not valid JSON"})
	for _, step := range []string{`{ keep = "body.b" }`, `{ mask = "body.a" }`} {
		check(t, step, bt.Case{In: text, Fails: "the body is text"}, bt.Case{In: broken, Fails: "not valid JSON"}, bt.Case{In: ""})
	}
}

func TestATombstoneStaysOne(t *testing.T) {
	filter := bt.Step(t, Interceptor, `steps = [{ set = "body.a", to = 1 }, { rename = "headers.key", to = "body.key" }, { wrap = "body.m" },
		{ keep = "body.a" }, { mask = "body", pattern = "x" }, { rename = "body", to = "body.all" }]`)
	b := agenttest.Batch()
	defer b.Release()
	b.Add(nil).SetHeader("key", []byte("7"))
	_, err := filter.Apply(t.Context(), b)
	if err != nil || b.Len() != 1 || b.At(0).Body() != nil || string(b.At(0).Header("key")) != "7" {
		t.Errorf("got %v, %v", agenttest.EventsOf(b), err)
	}
}

func TestAnEventThatFailsGoesOnAsItCame(t *testing.T) {
	bt.Check(t, Interceptor, `failure_header = "why"
		steps = [{ set = "headers.a", to = 1 }, { split = "body.n" }, { fail = "odd", when = "body.n == 3" }]`,
		bt.Case{In: `{"n":[2,3,4]}`, Headers: bt.H{"why": "step 3 (fail): odd"}},
		bt.Case{In: `{"n":2}`, Headers: bt.H{"a": "1"}})
}

func TestAnEventThatFailsNeverGoesOnWithWhatWasToBeHidden(t *testing.T) {
	for _, hide := range []string{`{ mask = "body.pw" }`, `{ remove = "body.pw" }`, `{ keep = "body.id" }`, `{ remove = "headers.pw" }`} {
		for _, steps := range []string{hide + `, { fail = "no" }`, `{ fail = "no" }, ` + hide} {
			bt.Check(t, Interceptor, "failure_header = 'why'\nsteps = ["+steps+"]", bt.Case{In: `{"pw":"secret"}`, Fails: "(fail): no"})
		}
	}
	bt.Check(t, Interceptor, `failure_header = "why"
		steps = [{ remove = "body.pw" }, { fail = "no" }]`,
		bt.Case{In: "plain text", Headers: bt.H{"why": "step 2 (fail): no"}},
		bt.Case{In: `{"pw":"secret"`, Fails: "not valid JSON"})
}

func TestAMistakeNamesItsStepAndItsFix(t *testing.T) {
	for step, want := range map[string]string{
		`{ when = "true" }`:                               "no action",
		`{ drop = true, remove = "body.a" }`:              "both remove and drop",
		`{ remov = "body.a" }`:                            `did you mean "remove"`,
		`{ remove = "body.a", to = "body.b" }`:            `remove does not take the key "to"`,
		`{ remove = [] }`:                                 "empty",
		`{ remove = "cookie" }`:                           "body.cookie",
		`{ remove = "body" }`:                             "use drop",
		`{ set = "body.a" }`:                              `"to" is missing`,
		`{ set = "body.a", to = "error" }`:                `to = '"error"' for the text, or to = "body.error" for a field`,
		`{ set = "body.a", to = "disk is full" }`:         `to = '"disk is full"'`,
		`{ set = "body.a", to = "10.0.0.1" }`:             `to = '"10.0.0.1"'`,
		`{ set = "body.a", to = "eu-west-1" }`:            `to = '"eu-west-1"'`,
		`{ set = "body.a", to = "2026-11-12" }`:           `to = '"2026-11-12"'`,
		`{ set = "body.a", to = "" }`:                     `to = '""'`,
		`{ set = "body.a", to = "lowr(body.a)" }`:         "unknown function",
		`{ set = "body.a", to = "nil" }`:                  `to = "null"`,
		`{ set = "body.a", to = [inf] }`:                  "no inf",
		`{ set = "body.a*", to = 1 }`:                     "wildcard",
		`{ rename = "body.a", to = "[a]" }`:               "the same place",
		`{ rename = "body.a", to = 1 }`:                   "must name a field",
		`{ rename = "body.a", to = "body" }`:              `{ unwrap = "body.a" }`,
		`{ rename = "body", to = "headers.a" }`:           "use copy",
		`{ mask = "body" }`:                               "add a pattern",
		`{ mask = "body.a", pattern = "(" }`:              "pattern:",
		`{ mask = "body.a", pattern = "a", with = "$1" }`: "no group 1",
		`{ replace_dots = "body", with = "." }`:           "a dot itself",
		`{ wrap = "headers.a" }`:                          "body.message",
		`{ unwrap = "body" }`:                             "body.message",
		`{ split = "headers.a" }`:                         "body.items",
		`{ fail = true }`:                                 "give the reason",
		`{ drop = true, when = "body.a ==" }`:             "when:",
	} {
		bt.Refuses(t, Interceptor, "steps = [{ drop = true }, "+step+"]", "step 2: ", want)
	}
}
