//go:build integration

package scripts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// A use is the text of a handler, and the body that it must make or a part of the reason that it must fail with.
type use struct{ handler, body, failure string }

// try gives each handler in turn an event with the same body.
func try(t *testing.T, body string, uses []use) {
	t.Helper()
	var handlers strings.Builder
	var lines, bodies, failures []string
	for _, u := range uses {
		fmt.Fprintln(&handlers, u.handler+",")
		lines = append(lines, body)
		if u.body != "" {
			bodies = append(bodies, u.body)
		}
		if u.failure != "" {
			failures = append(failures, u.failure)
		}
	}
	s := with(t, map[string]string{"filter.js": `import { replaceField, state } from "sluice";
		let kept;
		const handlers = [` + handlers.String() + `];
		export default (event) => handlers.shift()(event);`})
	run := filter(t, s, 1, lines)
	binary.SameLines(t, "the output", binary.Lines(run.Stdout()), bodies)
	binary.WantText(t, run.Stderr(), failures...)
}

func TestAResultThatMeansNothingFailsItsEvent(t *testing.T) {
	try(t, "secret", []use{
		{handler: `(e) => "masked"`, failure: "returned a string, which means nothing to Sluice; assign to event.body"},
		{handler: `async (e) => ({ body: "masked" })`, failure: "returned an object"},
		{handler: `(e) => null`, failure: "returned null"},
		{handler: `(e) => e.contains("x")`, failure: "returned false"},
		{handler: `function* (e) { e.drop(); }`, failure: "returned a generator"},
		{handler: `(e) => e.drop()`},
		{handler: `async (e) => e`, body: "secret"},
		{handler: `(e) => (e.drop(), e.emit("new"))`, body: "new"},
		{handler: `(e) => e.body += "!"`, body: "secret!"},
		{handler: `async (e) => e.body = 7`, body: "7"},
		{handler: `(e) => e.bytes = e.bytes.slice(3)`, body: "ret"},
		{handler: `(e) => state.add("n")`, body: "secret"},
	})
}

func TestAKeptEventCannotBeUsed(t *testing.T) {
	try(t, "a", []use{
		{handler: `(e) => { kept = [e]; }`, body: "a"},
		{handler: `(e) => { e.body = kept[0].body; }`, failure: "only until the function that got it returns"},
		{handler: `(e) => { kept[0].setHeader("a", "b"); }`},
		{handler: `(e) => { kept = () => { e.body = "late"; }; }`, body: "a"},
		{handler: `(e) => kept()`},
		{handler: `(e) => { kept = e; kept.body = "own"; }`, body: "own"},
	})
}

func TestAnEditWorksOrThrows(t *testing.T) {
	const show = `, e.body = e.field("x").raw)`
	try(t, `{"tags":["a"],"log.level":"up","u":"`+"\xff"+`"}`, []use{
		{handler: `(e) => (e.set("x", e.get("u"))` + show, body: "\"\xff\""},
		{handler: `(e) => (e.set("x", { m: new Map([["k", new Set([1])]]), n: null, o: {} })` + show, body: `{"m":{"k":[1]},"n":null,"o":{}}`},
		{handler: `(e) => (e.setHeader("h", 1), e.set("x", e.headers()), e.body = e.get("x.h"))`, body: "1"},
		{handler: `(e) => e.body = e.field("tags[0]").text + e.field('["log.level"]').text`, body: "aup"},
		{handler: `(e) => e.body = replaceField('{"a":[{"b":1}]}', "a[0].b", 2)`, body: `{"a":[{"b":2}]}`},
		{handler: `(e) => e.set("x", [/a/])`, failure: "cannot set the field x to an object of the type RegExp"},
		{handler: `(e) => e.set("x", e.bytes)`, failure: "type Uint8Array"},
		{handler: `(e) => e.set("x", { n: 0 / 0 })`, failure: "to NaN"},
		{handler: `(e) => e.set("x", new Date("soon"))`, failure: "an invalid Date"},
		{handler: `(e) => state.putJSON("k", new Error("a"))`, failure: "cannot store an object of the type Error"},
		{handler: `(e) => { e.headers.foo = "x"; }`, failure: "event.headers has no property foo"},
		{handler: `(e) => { e.body = e.headers.host ?? "none"; }`, failure: "event.headers has no property host"},
		{handler: `(e) => { e.bdy = "x"; }`, failure: "an event has no property bdy"},
		{handler: `(e) => { e.drop = true; }`, failure: "'drop' is read-only"},
	})
}
