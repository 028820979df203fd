//go:build integration

package conformance

import (
	"strconv"
	"strings"
	"testing"
)

func TestFields(t *testing.T) {
	const (
		odd     = `{ "id":9007199254740993, "f":1.50,"user":{"name":"caf\u00e9\n"}, "tags":["x",7],"a.b":true }`
		notJSON = "failed: not valid JSON"
	)
	large := strings.Repeat("é", 100_000)
	cases := []struct {
		in   request
		want []string
	}{
		{ask("field-get", "user.name", odd), []string{odd + " got=café\n"}},
		{ask("field-get", "tags[1]", odd), []string{odd + " got=7"}},
		{ask("field-get", `["a.b"]`, odd), []string{odd + " got=true"}},
		{ask("field-get", "tags", odd), []string{odd + ` got=["x",7]`}},
		{ask("field-get", "user.name.first", odd), []string{odd + " got=none"}},
		{ask("field-get", "a", `{"a":1,"a":2}`), []string{`{"a":1,"a":2} got=2`}},
		{ask("field-copy", "id", `{"id":9007199254740993}`), []string{`{"id":9007199254740993,"copy":9007199254740993}`}},
		{ask("field-copy", "a", `{"a":"`+large+`"}`), []string{`{"a":"` + large + `","copy":"` + large + `"}`}},
		{ask("field-text", "user.name", odd, `value=a"b`), []string{strings.Replace(odd, `caf\u00e9\n`, `a\"b`, 1)}},
		{ask("field-text", "a.b[1]", "{}", "value="), []string{`{"a":{"b":[null,""]}}`}},
		{ask("field-json", "a", "{}", `value=[1.0,{"b":2}]`), []string{`{"a":[1.0,{"b":2}]}`}},
		{ask("field-remove", "f", odd), []string{strings.Replace(odd, ` "f":1.50,`, "", 1)}},
		{ask("field-remove", "absent.too", odd), []string{odd}},
		{ask("field-types", "", `{"n":1e2}`), []string{`{"n":1e2,"i":-7,"f":2.5,"b":true,"z":null}`}},
		{ask("field-mix", "", "text"), []string{`{"b":2,"c":3} seen={"a":1,"b":2}`}},
		{ask("field-emit", "a.b", `{"old":1}`), []string{`{"old":1}`, `{"a":{"b":"new"}}`}},
		{ask("is-json", "", odd), []string{odd + " got=true"}},
		{ask("is-json", "", `{"cut`), []string{`{"cut got=false`}},

		{ask("field-get", "a", "text"), []string{notJSON}},
		{ask("field-text", "a", "", "value=x"), []string{notJSON}},
		{ask("field-remove", "a", `{"a":1`), []string{"failed: cut short"}},
		{ask("field-emit", "a", "text"), []string{notJSON}},
		{ask("field-json", "a", "{}", "value={"), []string{notJSON}},
		{ask("field-text", "a.b", `{"a":1}`, "value=x"), []string{"failed: no place for the field a.b"}},
		{ask("field-get", "a..b", "{}"), []string{"failed: empty name"}},
		{ask("field-types", "", "{}", "then=fail"), []string{"failed: then"}},
	}
	eachGuest(t, func(t *testing.T, module string) {
		// A filter with state takes another way through the host.
		for _, mode := range []string{"stateless", "state"} {
			h := open(t, module, settings{"Params": params{mode: true}})
			for _, c := range cases {
				expect(t, h.send(c.in), c.want...)
			}
			if resets := h.env.Metrics.Counter("wasm_resets").Load(); resets > 0 {
				t.Errorf("%s: the failures cost %d instances", mode, resets)
			}
		}
	})
}

func TestAFailureVoidsEditsOfFields(t *testing.T) {
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, settings{"OnError": "pass"})
		var in []request
		var want []string
		for i := range 100 {
			n := strconv.Itoa(i)
			in = append(in, ask("field-copy", "n", `{"n":`+n+`}`))
			want = append(want, `{"n":`+n+`,"copy":`+n+`}`)
		}
		for i, then := range map[int]string{10: "fail", 50: "panic"} {
			in[i] = ask("field-mix", "", "as it was", "then="+then)
			want[i] = "as it was"
		}
		expect(t, h.send(in...), want...)
	})
}
