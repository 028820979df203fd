package edit

import (
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const (
	cutLine  = `{"pw":"S","x":"cu`
	hashStep = `{ set = "body.pw", to = 'hmac(body.pw, "k")' }`
)

func TestBrokenJSONNeverSkipsAStepThatHides(t *testing.T) {
	for _, steps := range []string{
		`{ mask = "body.pw", when = "body.pw != nil" }`, hashStep, `{ set = "body.pw", to = 'regexReplace(body.pw, ".", "*")' }`,
		`{ unwrap = "body.x" }`, `{ wrap = "body.message" }, { remove = "body.pw" }`, `{ wrap = "body.message" }, ` + hashStep,
		`{ rename = "body", to = "body.event" }, { mask = "body.event.pw" }`,
	} {
		bt.Check(t, Interceptor, "failure_header = 'why'\nsteps = ["+steps+"]",
			bt.Case{In: cutLine, Fails: "cut short after byte 17"}, bt.Case{In: `{"pw":"S","x":NaN}`, Fails: "breaks at byte 15"})
	}
}

func TestTheInterceptorsConditionLetsNoSecretPast(t *testing.T) {
	a := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Interceptor}, Config: `
		sources.in = { type = "feed", interceptors = ["hide"], channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }
		[interceptors.hide]
		type = "edit"
		when = "body.http.status >= 400"
		failure_header = "why"
		steps = [{ remove = "body.u.pw", when = "body.u.pw != nil" }]`})
	a.Feed("in", agenttest.Lines(cutLine, "{main} started", `{"http.status":500,"u.pw":"S"}`)...)
	if got := a.Await("out", 2); got[0].Body != "{main} started" || got[1].Body != `{"http.status":500}` {
		t.Errorf("got %+v", got)
	}
	agenttest.Eventually(t, "the cut line is a dead letter", func() bool { return len(a.DeadLetters()) == 1 })
}

func TestWrapTakesWhatHasNoFieldsToHide(t *testing.T) {
	check(t, `{ wrap = "body.m" }, { remove = "body.pw" }`,
		bt.Case{In: "{main} started", Body: `{"m":"{main} started"}`}, bt.Case{In: `[{"pw":"S"}]`, Fails: "a JSON array"})
}

func TestWrapRefusesFieldsThatALaterInterceptorMayHide(t *testing.T) {
	check(t, `{ wrap = "body.m" }`, bt.Case{In: `{"pw":"S","x":"cu`, Fails: "cut short"}, bt.Case{In: `[{"pw":"S"}]`, Fails: "a JSON array"})
}

func TestALaterFailureDoesNotUndoAHash(t *testing.T) {
	failing := func(steps string, c bt.Case) {
		t.Helper()
		bt.Check(t, Interceptor, "failure_header = 'why'\nsteps = ["+steps+`, { fail = "no" }]`, c)
	}
	for _, step := range []string{
		hashStep, `{ set = "[pw]", to = 'replace(lower([pw]), "s", "")' }`, `{ set = "body.pw", to = "body.pw[:1]" }`,
		`{ set = "headers.pw", to = "sha256(headers.pw)" }`, `{ set = "body", to = 'regexReplace(text, "S", "")' }`,
	} {
		failing(step, bt.Case{In: `{"pw":"S"}`, Fails: "(fail): no"})
	}
	failing(`{ wrap = "body.pw" }, `+hashStep, bt.Case{In: "S", Fails: "(fail): no"})
	for _, step := range []string{`{ set = "body.id", to = "sha256(body.pw)" }`, `{ set = "body.pw", to = "lower(body.pw)" }`} {
		failing(step, bt.Case{In: `{"pw":"S"}`, Headers: bt.H{"why": "step 2 (fail): no"}})
	}
}

func TestAPatternFindsAValueByItsName(t *testing.T) {
	const in = `{"a":"x","u":{"pw":"S"},"n":1}`
	for keys, want := range map[string]string{
		`'"pw":"[^"]*"'`:                         "****",
		`'"pw":"[^"]*"', with = '"pw":"hidden"'`: "hidden",
		`'"pw":"[^"]*"', with = "gone"`:          "gone",
		`'("pw":\s*")[^"]*', with = '$1-'`:       "-",
		`'(?<="pw":")[^"]*'`:                     "****",
		`'pw\W+\w+'`:                             "****",
		`'pw.*'`:                                 "****",
	} {
		check(t, `{ mask = "body", pattern = `+keys+` }`, bt.Case{In: in, Body: `{"a":"x","u":{"pw":"` + want + `"},"n":1}`})
	}
	check(t, `{ mask = "body", pattern = '"pw":"[^"]*"', with = '"pw":"-"' }`,
		bt.Case{In: `{"pw":"a\"S"}`, Body: `{"pw":"****"}`}, bt.Case{In: `INFO {"pw":"S"}`, Body: `INFO {"pw":"-"}`},
		bt.Case{In: `{"m":"{\"pw\":\"S\"}"}`, Body: `{"m":"{\"pw\":\"-\"}"}`})
	check(t, `{ mask = "body", pattern = 'pw[:=]\S+' }`, bt.Case{In: `{"m":"a pw=S","n":1}`, Body: `{"m":"a ****","n":1}`})
	bt.Refuses(t, Interceptor, `steps = [{ mask = "body", pattern = '"cards":\s*\[.*?\]' }]`, "name the field")
}

func TestANameWithDotsIsTheNestedField(t *testing.T) {
	const in = `{"u.pw":1,"u.id":2,"a.b":{"c.pw":3},"upw":4}`
	for step, want := range map[string]string{
		`mask = "body.u.pw"`:          `{"u.pw":"****","u.id":2,"a.b":{"c.pw":3},"upw":4}`,
		`remove = "body.**.pw"`:       `{"u.id":2,"a.b":{},"upw":4}`,
		`remove = "body.*.pw"`:        `{"u.id":2,"a.b":{"c.pw":3},"upw":4}`,
		`remove = "body.u"`:           in,
		`remove = "body.u.*"`:         `{"a.b":{"c.pw":3},"upw":4}`,
		`mask = "body.u"`:             `{"u.pw":"****","u.id":"****","a.b":{"c.pw":3},"upw":4}`,
		`remove = 'body["u"]'`:        in,
		`remove = 'body.a.b["c.pw"]'`: `{"u.pw":1,"u.id":2,"a.b":{},"upw":4}`,
		`keep = "body.u.id"`:          `{"u.id":2}`,
		`keep = "body.a.b.c.pw"`:      `{"a.b":{"c.pw":3}}`,
	} {
		check(t, "{ "+step+" }", bt.Case{In: in, Body: want})
	}
	check(t, `{ set = "body.u.pw", to = "sha256(body.u.pw)[:2]" }`,
		bt.Case{In: in, Fails: "a name with dots"}, bt.Case{In: `{"u":{"pw":"abc"}}`, Body: `{"u":{"pw":"ba"}}`})
}

func TestLogstashReferencesAreRefusedWithTheirExpression(t *testing.T) {
	for to, want := range map[string]string{
		`'"%{[app]}-x"'`:                    `to = 'body.app + "-x"'`,
		`"%{[a][b-c]}%{n}"`:                 `body.a["b-c"] + string(body.n)`,
		`'"%{[@metadata][k]}-%{+YYYY.MM}"'`: `headers.k + "-" + formatTime(eventTime(), "yyyy.MM")`,
		`["%{app}"]`:                        "not filled in",
	} {
		bt.Refuses(t, Interceptor, `steps = [{ set = "[idx]", to = `+to+` }]`, want)
	}
	check(t, `{ set = "body.a", to = '"%" + "{a}"' }`, bt.Case{In: `{}`, Body: `{"a":"%{a}"}`})
}
