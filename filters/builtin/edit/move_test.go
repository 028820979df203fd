package edit

import (
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
)

func TestSetTakesExpressionsAndPlainValues(t *testing.T) {
	for to, want := range map[string]string{
		`'"say \"hi\""'`: `"say \"hi\""`, `"body.id"`: "18446744073709551615", `"null"`: "null", `'body.x ?? "none"'`: `"none"`,
		`3`: "3", `1.0`: "1.0", `2.5e30`: "2.5e+30", `false`: "false", `2026-01-02`: `"2026-01-02"`,
		`2026-01-02T03:04:05+01:00`: `"2026-01-02T03:04:05+01:00"`, `["a<b", 1]`: `["a<b",1]`, `[]`: "[]",
		`{ z = "body.id", a = [{ b = true }] }`: `{"a":[{"b":true}],"z":"body.id"}`,
	} {
		check(t, `{ set = "body.a", to = `+to+` }`,
			bt.Case{In: `{"a":{"old":1},"id":18446744073709551615}`, Body: `{"a":` + want + `,"id":18446744073709551615}`})
	}
}

func TestSetMakesItsPathButReplacesNothingOnIt(t *testing.T) {
	check(t, `{ set = "[log][level]", to = 1 }`,
		bt.Case{In: `{}`, Body: `{"log":{"level":1}}`},
		bt.Case{In: `{"log":null}`, Body: `{"log":{"level":1}}`},
		bt.Case{In: `{"log":"text"}`, Fails: "no place for [log][level]"})
	check(t, `{ set = "body.codes.404", to = 1 }, { set = 'body.by["0"]', to = 1 }, { set = "body.tags[0]", to = 1 }`,
		bt.Case{In: `{}`, Body: `{"codes":{"404":1},"by":{"0":1},"tags":[1]}`})
}

func TestSetAddsATag(t *testing.T) {
	check(t, `{ set = "body.tags", to = 'concat(body.tags, ["slow"])' }`,
		bt.Case{In: `{}`, Body: `{"tags":["slow"]}`}, bt.Case{In: `{"tags":["a"]}`, Body: `{"tags":["a","slow"]}`})
}

func TestSetGivesHeadersAndTheBodyText(t *testing.T) {
	check(t, `{ set = "headers.n", to = 7 }, { set = "headers.o", to = "body.o" }, { set = "headers.e", to = '""' }, { set = "body", to = "body.m" }`,
		bt.Case{In: `{"o":{"a":1},"m":"a\tb"}`, InHeaders: bt.H{"n": "old"}, Body: "a\tb", Headers: bt.H{"n": "7", "o": `{"a":1}`, "e": ""}})
}

func TestRenameMovesBetweenFieldsAndHeaders(t *testing.T) {
	check(t, `{ rename = "body.a", to = "body.z" }, { rename = "body.b", to = "headers.b" }, { rename = "headers.h", to = "body.o.h" },
		{ rename = "body.l[0]", to = "body.l[1].first" }, { copy = "body.o", to = "body.o.self" }, { copy = "headers.b", to = "headers.c" }`,
		bt.Case{
			In: `{"a":null,"b":"x\ny","l":[1,{}]}`, InHeaders: bt.H{"h": `"q"`},
			Body: `{"z":null,"l":[{"first":1}],"o":{"h":"\"q\"","self":{"h":"\"q\""}}}`, Headers: bt.H{"b": "x\ny", "c": "x\ny"},
		},
		bt.Case{In: `{}`, InHeaders: bt.H{"h": "\xff"}, Fails: "not UTF-8"})
}

func TestARenameThatCollidesLosesNothingUnasked(t *testing.T) {
	check(t, `{ rename = "body.a", to = "body.b" }`,
		bt.Case{In: `{"a":1,"b":2}`, Body: `{"b":[2,1]}`},
		bt.Case{In: `{"a":1,"b":1}`, Body: `{"b":1}`},
		bt.Case{In: `{"a":1,"b":null}`, Body: `{"b":1}`},
		bt.Case{In: `{"a":{"x":1,"y":1},"b":{"x":2}}`, Body: `{"b":{"x":[2,1],"y":1}}`})
	check(t, `{ rename = "body.a", to = "headers.b" }`,
		bt.Case{In: `{"a":1}`, InHeaders: bt.H{"b": "2"}, Fails: "overwrite = true"},
		bt.Case{In: `{"a":1}`, InHeaders: bt.H{"b": "1"}, Body: `{}`, Headers: bt.H{"b": "1"}})
	check(t, `{ copy = "body.a", to = "headers.b", overwrite = true }, { rename = "body.a", to = "body.b", overwrite = true }`,
		bt.Case{In: `{"a":1,"b":2}`, InHeaders: bt.H{"b": "2"}, Body: `{"b":1}`, Headers: bt.H{"b": "1"}})
}

func TestARenameIntoItsOwnChildAndBack(t *testing.T) {
	check(t, `{ rename = "body.host", to = "body.host.name" }`,
		bt.Case{In: `{"host":"a","z":1}`, Body: `{"host":{"name":"a"},"z":1}`},
		bt.Case{In: `{"host":{"name":"a"}}`, Body: `{"host":{"name":{"name":"a"}}}`})
	check(t, `{ rename = "body.a.b.c", to = "body.a" }`,
		bt.Case{In: `{"a":{"b":{"c":1}},"z":1}`, Body: `{"a":1,"z":1}`},
		bt.Case{In: `{"a":{"b":{"c":{"x":1}},"y":2}}`, Body: `{"a":{"y":2,"x":1}}`},
		bt.Case{In: `{"a":{"b":{"c":1,"d":2}}}`, Body: `{"a":[{"b":{"d":2}},1]}`})
	check(t, `{ rename = "body", to = "body.event" }`,
		bt.Case{In: `{"a":1}`, Body: `{"event":{"a":1}}`}, bt.Case{In: "12", Body: `{"event":"12"}`})
}

func TestWrapAndUnwrap(t *testing.T) {
	check(t, `{ wrap = "body.message" }, { set = "body.n", to = 1 }`,
		bt.Case{In: "a \"b\"\n\xff", Body: `{"message":"a \"b\"\n` + "\uFFFD" + `","n":1}`},
		bt.Case{In: `[1]`, Body: `{"message":"[1]","n":1}`},
		bt.Case{In: `{"a":1}`, Body: `{"a":1,"n":1}`})
	check(t, `{ unwrap = "body.log" }, { remove = "body.x" }`,
		bt.Case{In: `{"log":{"x":1, "y":1.0},"z":1}`, Body: `{ "y":1.0}`},
		bt.Case{In: `{"log":"a\tb"}`, Body: "a\tb"})
}
