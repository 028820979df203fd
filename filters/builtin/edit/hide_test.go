package edit

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestRemoveTakesWildcards(t *testing.T) {
	const in = `{"pw":1,"a*":2,"ab":{"pw":3,"c":{"pw":4}},"l":[{"pw":5},6]}`
	for places, want := range map[string]string{
		`"body.a*"`:                  `{"pw":1,"l":[{"pw":5},6]}`,
		`'body["a*"]'`:               `{"pw":1,"ab":{"pw":3,"c":{"pw":4}},"l":[{"pw":5},6]}`,
		`["body.*a*b", "body.p*pw"]`: `{"pw":1,"a*":2,"l":[{"pw":5},6]}`,
		`"body.*.pw"`:                `{"pw":1,"a*":2,"ab":{"c":{"pw":4}},"l":[{},6]}`,
		`"body.**.pw"`:               `{"a*":2,"ab":{"c":{}},"l":[{},6]}`,
		`"[ab][**][pw]"`:             `{"pw":1,"a*":2,"ab":{"c":{}},"l":[{"pw":5},6]}`,
		`["body.l[*].pw", "[ab]"]`:   `{"pw":1,"a*":2,"l":[{},6]}`,
		`["body.l[0]", "body.l[1]"]`: `{"pw":1,"a*":2,"ab":{"pw":3,"c":{"pw":4}},"l":[]}`,
		`"body.*"`:                   `{}`,
	} {
		check(t, `{ remove = `+places+` }`, bt.Case{In: in, Body: want})
	}
	check(t, `{ remove = ["headers.x-*", "headers.a.b"] }`,
		bt.Case{In: "text", InHeaders: bt.H{"x-1": "", "x-2": "", "a.b": "", "a": ""}, Headers: bt.H{"a": ""}})
}

func TestKeepRemovesAllElse(t *testing.T) {
	check(t, `{ keep = ["body.id", "body.user.name", "body.items.sku", "body.x_*"] }`,
		bt.Case{
			In: `{"id":{"a":1},"user":{"name":"A","mail":"m"},"items":[{"sku":1,"n":2},3],"x_1":{},"z":1}`, InHeaders: bt.H{"h": "1"},
			Body: `{"id":{"a":1},"user":{"name":"A"},"items":[{"sku":1}],"x_1":{}}`, Headers: bt.H{"h": "1"},
		},
		bt.Case{In: `{"user":"secret","items":[{"n":2}]}`, Body: `{}`})
	check(t, `{ keep = "headers.k*" }`, bt.Case{In: `{"a":1}`, InHeaders: bt.H{"key": "1", "x": "2"}, Headers: bt.H{"key": "1"}})
}

func TestMaskHidesWholeValues(t *testing.T) {
	check(t, `{ mask = ["body.*", "headers.auth"] }`, bt.Case{
		In: `{"s":"x","n":1,"o":{"a":1},"b":true,"z":null}`, InHeaders: bt.H{"auth": "x"},
		Body: `{"s":"****","n":"****","o":"****","b":"****","z":null}`, Headers: bt.H{"auth": "****"},
	})
	check(t, `{ mask = "body.s", with = '"$1' }`, bt.Case{In: `{"s":"x"}`, Body: `{"s":"\"$1"}`})
}

const cardPattern = `pattern = '\b\d{12}(\d{4})\b', with = '****$1'`

func TestAMaskedCardNumberLeavesTheJSONValid(t *testing.T) {
	check(t, `{ mask = "body.pay", `+cardPattern+` }`,
		bt.Case{In: `{"pay":4012888888881881,"id":1234567890123456}`, Body: `{"pay":"****1881","id":1234567890123456}`},
		bt.Case{In: `{"pay":{"a" :[1.0,"x\n4012888888881881\"",-4012888888881881]}}`, Body: `{"pay":{"a" :[1.0,"x\n****1881\"","-****1881"]}}`},
		bt.Case{In: `{"pay":["\u0034012888888881881",4.012888888881881E15,1e3]}`, Body: `{"pay":["****1881","****1881",1e3]}`})
	check(t, `{ mask = ["body", "headers.*"], `+cardPattern+` }`,
		bt.Case{In: "paid 4012888888881881", InHeaders: bt.H{"c": "4012888888881881"}, Body: "paid ****1881", Headers: bt.H{"c": "****1881"}},
		bt.Case{In: "4012888888881881", Body: "****1881"},
		bt.Case{In: `"\u0034012888888881881"`, Body: `"****1881"`},
		bt.Case{In: `["\u0034012888888881881"`, Fails: "not valid JSON"})
	check(t, `{ mask = "body.a", pattern = '\d*' }`, bt.Case{In: `{"a":"ab12"}`, Body: `{"a":"ab****"}`})
}

func TestAPatternThatRunsOutOfTimeFailsClosed(t *testing.T) {
	bt.Check(t, Interceptor, `failure_header = "why"
		regex_timeout = "10ms"
		steps = [{ mask = "body.a", pattern = '^(a+)+\1b' }]`,
		bt.Case{In: `{"a":"` + strings.Repeat("a", 5000) + `!b"}`, Fails: "step 1 (mask)"})
}

func TestNoSpellingLetsAValueSlipPast(t *testing.T) {
	bodies := []string{
		`{"u":{"pw":"secret","pw":"secret"}}`, `{"u":{"pw":"secret"},"u":{}}`, `{"\u0075":{"p\u0077":"\u0073ecret"}}`,
		`{"u":[[{"pw":"secret"}]]}`, "\uFEFF " + `[{"u":{"pw":["secret"]}}]`,
	}
	for _, steps := range []string{
		`{ mask = "body.u.pw" }`, `{ mask = "body.u.pw", pattern = "secret" }`, `{ remove = "body.u.pw" }`, `{ remove = "body.**.p*" }`,
		`{ keep = "body.u.name" }`, `{ rename = "body.u", to = "body.v" }, { remove = ["body.v.pw", "body[0]"] }`,
	} {
		filter := bt.Step(t, Interceptor, "steps = ["+steps+"]")
		for _, body := range bodies {
			out, _ := bt.Run(t, filter, agenttest.Event{Body: body})
			if len(out) != 1 || strings.Contains(out[0].Body, "ecret") {
				t.Errorf("%s on %s gives %v", steps, body, out)
			}
		}
	}
}

func TestABodyTooDeepToSearchFails(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat(`{"a":`, depth-1) + inner + strings.Repeat("}", depth-1)
	}
	for step, want := range map[string]string{`{ remove = "body.**.p*" }`: `{}`, `{ replace_dots = "body" }`: `{"p_w":1}`} {
		check(t, step,
			bt.Case{In: nested(maxDepth, `{"p.w":1}`), Body: nested(maxDepth, want)},
			bt.Case{In: nested(maxDepth+1, `{"p.w":1}`), Fails: "more than 100 levels"})
	}
}

// FuzzSteps has encoding/json read what comes out, token by token, so that it sees repeated names too.
func FuzzSteps(f *testing.F) {
	f.Add(`{"a":{"pw":"x12"},"a.b":[1,{"p\u0077":2}],"a_b":{},"l":[{"a":1},"7"],"b":{"a":3}}`)
	filter := bt.Step(f, Interceptor, `steps = [{ copy = "body.a", to = "body.b" }, { rename = "body.b.a", to = "body.b" },
		{ split = "body.l" }, { replace_dots = "body" }, { rename = "body.l", to = "body.a" },
		{ remove = "body.**.pw" }, { mask = "body", pattern = '\d' }]`)
	f.Fuzz(func(t *testing.T, value string) {
		if !json.Valid([]byte(value)) || !strings.HasPrefix(value, "{") {
			return
		}
		out, _ := bt.Run(t, filter, agenttest.Event{Body: value})
		for _, e := range out {
			if !json.Valid([]byte(e.Body)) {
				t.Fatalf("%s is not JSON", e.Body)
			}
			checkHidden(t, e.Body)
		}
	})
}

func checkHidden(t *testing.T, body string) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		text, _ := token.(string)
		_, isNumber := token.(json.Number)
		isName := bytes.HasPrefix(bytes.TrimSpace([]byte(body[decoder.InputOffset():])), []byte(":"))
		if isNumber || isName && (text == "pw" || strings.Contains(text, ".")) || !isName && strings.ContainsAny(text, "0123456789") {
			t.Fatalf("%s still has %v", body, token)
		}
	}
}
