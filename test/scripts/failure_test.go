//go:build integration

package scripts

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	const handler = "\nexport default () => {};"
	s := with(t, map[string]string{
		"secret.json": "{}", "mine/password.txt": "hunter2", "mine/lib/bad.ts": "export const a: number = 1;\nlet b = ;",
	})
	for script, want := range map[string]string{
		"\nlet = = 1;":                              "filter.js:2:",
		"\n\nconsole.log(/[z-a]/);" + handler:       "filter.js:3: SyntaxError",
		"import './lib/bad.ts';":                    "lib/bad.ts:2:9",
		"import fs from 'node:fs';":                 "cannot use Node's own modules",
		"\nimport { nope } from 'sluice'; nope();":  "filter.js:2:10: No matching export",
		"\nnull.x;" + handler:                       "filter.js:2",
		"export const x = 1;":                       "default export must be a function",
		"await 1;":                                  "async setup",
		"import x from '../secret.json'; x.y = 1;":  "grant it under files",
		"import x from './password.txt'; x.trim();": "grant it under files",
		"export function setup() { throw new Error('no rate'); }" + handler: "refuses its params: ‹no rate›",
	} {
		s.Write(t, "mine/filter.js", script)
		binary.WantText(t, s.Run(t, 2, "filter", "run", "mine/filter.js").Stderr(), want)
	}
}

func TestAnExceptionCostsOnlyItsEvent(t *testing.T) {
	s := with(t, map[string]string{
		"lib.ts": "type Text = string;\n\nexport function explode(text: Text): never {\n  throw new TypeError(text);\n}",
		"filter.js": `import { explode } from "./lib.ts";
			let seen = 0;
			export const setup = (config) => config.singleInstance();
			const actions = {
				throw: () => explode("boom"),
				async reject() { await 1; explode("later"); },
				float() { [1].forEach(async function each() { await 1; explode("astray"); }); },
				hang: () => new Promise(() => {}),
				flood(event) { for (let i = 0; i < 100; i++) try { event.emit("x".repeat(1e3)); } catch {} },
				recurse: () => actions.recurse() + 1,
				field: (event) => event.get("a"),
				nothing(event) { event.body = "{}"; event.set("a", undefined); },
				async count(event) { event.body = await seen; },
			};
			export default (event) => { seen++; return actions[event.body](event); };`,
	})
	lines := strings.Fields("count throw reject float hang flood recurse field nothing count")
	run := filter(t, s, 1, lines, "--set", "max_output=10KiB", "--set", "timeout=1m")
	binary.SameLines(t, "the output", binary.Lines(run.Stdout()), []string{"1", "10"})
	binary.WantText(t, run.Stderr(), "TypeError: boom", "at explode (lib.ts:4)", "(filter.js:5)", "TypeError: later", "nothing handled that",
		"TypeError: astray", "(filter.js:7)",
		"can never happen", "raise max_output", "(filter.js:10)", "not valid JSON", "cannot set the field a to undefined")
	if strings.Contains(run.Stderr(), "<") {
		t.Errorf("a stack shows more than the script:\n%s", run.Stderr())
	}
}

func TestTheSandboxStopsAScript(t *testing.T) {
	s := with(t, map[string]string{"filter.js": `
		const actions = {
			spin() { for (;;); },
			promises() { const again = () => Promise.resolve().then(() => { again(); }); again(); },
			backtrack() { /(a+)+$/.test("a".repeat(60) + "!"); },
			hoard() { for (const all = []; ; ) all.push(new Uint8Array(1 << 20)); },
			reenter(event) { Error.prepareStackTrace = () => event.get("a"); event.get("a"); },
			ok() {},
		};
		export default (event) => { actions[event.body](event); };`})
	for action, want := range map[string]string{
		"spin": "timed out after 500ms", "promises": "timed out after 500ms", "backtrack": "timed out after 500ms",
		"hoard": "raise memory_limit", "reenter": "within a call of the host",
	} {
		flags := []string{"--set", "memory_limit=16MiB", "--set", "timeout=1m"}
		if strings.HasPrefix(want, "timed out") {
			flags = []string{"--set", "timeout=500ms"}
		}
		run := filter(t, s, 1, []string{action, "ok"}, flags...)
		binary.SameLines(t, action, binary.Lines(run.Stdout()), []string{"ok"})
		binary.WantText(t, run.Stderr(), want)
	}
}

// Each round allocates over 100 KiB through the host, so that a leak would soon pass the limit and cost the instance.
func TestTheHostLeaksNothingInTheInterpreter(t *testing.T) {
	s := with(t, map[string]string{"filter.js": `
		import { sha256, toBytes } from "sluice";
		const large = "é".repeat(20_000);
		let seen = 0;
		export const setup = (config) => config.singleInstance();
		export default async function (event) {
			event.body = JSON.stringify({ large, list: [large] });
			event.set("copy", [event.body.length, event.get("large"), event.get("list"), event.field("list").items()]);
			event.setHeader(large, sha256(toBytes(event.body.slice(1))) + event.headers().size);
			try { event.get(large + ".."); } catch {}
			await Promise.reject(new Error(large + seen)).catch(() => {});
			event.body = ++seen;
			(globalThis.kept ??= [])[0] = event;
			return event;
		}`})
	lines := binary.Numbered("%d", 1, 201)
	run := filter(t, s, 0, lines, "--set", "memory_limit=5MiB", "--set", "timeout=1m")
	binary.SameLines(t, "the output", binary.Lines(run.Stdout()), lines)
}
