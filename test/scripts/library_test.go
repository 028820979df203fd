//go:build integration

package scripts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// bothEvaluate returns what Sluice and Node.js make of each expression.
func bothEvaluate(t *testing.T, expressions []string) (got, want []string) {
	evaluate := binary.Shell{}.Read(t, binary.Checkout("test/scripts/testdata/evaluate.mjs"))
	s := with(t, map[string]string{"filter.js": evaluate, "evaluate.mjs": evaluate, "main.mjs": `
		import { readFileSync } from "node:fs";
		import { evaluate } from "./evaluate.mjs";
		for (const line of readFileSync(0, "utf8").trim().split("\n")) console.log((await evaluate(line)).replaceAll("\u202f", " "));`})
	s.Stdin = binary.Text(expressions...)
	got = binary.Lines(filter(t, s, 0, expressions).Stdout())
	want = binary.Lines(tool(t, s, "node", "main.mjs"))
	if len(got) != len(expressions) || len(want) != len(expressions) {
		t.Fatalf("%d expressions give %d answers, and %d in Node.js", len(expressions), len(got), len(want))
	}
	return got, want
}

func TestTheBuiltInObjectsAgreeWithNode(t *testing.T) {
	expressions := binary.Lines(binary.Shell{}.Read(t, binary.Checkout("test/scripts/testdata/expressions.txt")))
	got, want := bothEvaluate(t, expressions)
	for i, expression := range expressions {
		if got[i] != want[i] {
			t.Errorf("%s\ngot  %s\nwant %s", expression, got[i], want[i])
		}
	}
}

func TestADateIsWrittenAsInNodeOrNotAtAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	expand := strings.NewReplacer(":N", `:"numeric"`, ":T", `:"2-digit"`, ":L", `:"long"`, ":S", `:"short"`)
	var expressions []string
	for range 600 {
		options := pick("", "", "year:N,month:N,day:N,", "year:N,month:T,day:T,", "year:T,month:T,day:T,", "year:N,month:L,day:N,",
			"weekday:S,month:S,day:T,", "weekday:L,", "year:N,month:L,", "month:N,day:N,", "era:S,year:N,month:T,day:T,", "dateStyle:L,") +
			pick("", "", "hour:N,", "hour:N,minute:N,", "hour:N,minute:T,", "hour:T,minute:T,second:T,", "minute:N,", "timeStyle:S,",
				"hour:N,minute:N,second:N,fractionalSecondDigits:2,") +
			pick("", "", "", "hour12:true,", `hourCycle:"h23",`, `hourCycle:"h24",`, "timeZoneName:S,", `timeZoneName:"longOffset",`)
		expressions = append(expressions, fmt.Sprintf("new Date(%d).%s(%q, {%s timeZone:%q})",
			1e12+random.Int64N(6e11), pick("toLocaleString", "toLocaleDateString", "toLocaleTimeString"),
			pick("en-US", "en-US", "en", "en-US", "en-GB", "en-CA", "sv-SE", "de", "fr-FR", "ja-JP"), expand.Replace(options),
			pick("America/Los_Angeles", "Asia/Kathmandu", "Europe/Berlin", "Australia/Sydney")))
	}
	got, want := bothEvaluate(t, expressions)
	written := 0
	for i, expression := range expressions {
		if got[i] == want[i] {
			written++
		} else if got[i] != "not available" {
			t.Errorf("%s\ngot  %s\nwant %s", expression, got[i], want[i])
		}
	}
	if written < len(expressions)/3 {
		t.Errorf("only %d of %d are written", written, len(expressions))
	}
}

func TestWhatIsMissingThrows(t *testing.T) {
	got, _ := bothEvaluate(t, []string{
		`new Intl.NumberFormat("en")`, `(1234.5).toLocaleString("de-DE")`, `(1).toLocaleString("en", { style: "percent" })`,
		`[new Date(0)].toLocaleString("ja-JP")`, `"i".toLocaleUpperCase("tr")`, `"a".localeCompare("b", "en", { caseFirst: "upper" })`,
		`new Date(0).toLocaleString("en", { timeZoneName: "long" })`, `createHash("sha3-256").digest("hex")`,
	})
	for i, answer := range got {
		if answer != "not available" {
			t.Errorf("expression %d gives %s", i, answer)
		}
	}
}

func TestTheLocalZone(t *testing.T) {
	s := with(t, map[string]string{"filter.js": `export default (event) => {
		const date = new Date(Number(event.body));
		event.body = [date.getHours(), date.toLocaleTimeString("en-GB")].join(" ");
	}`})
	s.Env = append(s.Env, "TZ=Asia/Tokyo") // the agent's own must not count
	times := []string{"1704067200000", "1719792000000"}
	binary.SameLines(t, "by default", binary.Lines(filter(t, s, 0, times).Stdout()), []string{"0 00:00:00", "0 00:00:00"})
	inParis := filter(t, s, 0, times, "--set", "env.TZ=Europe/Paris")
	binary.SameLines(t, "with TZ", binary.Lines(inParis.Stdout()), []string{"1 01:00:00", "2 02:00:00"})
	binary.WantText(t, filter(t, s, 2, times, "--set", "env.TZ=Paris").Stderr(), `unknown time zone "Paris"`)
}

func TestLocalTimesAgreeWithNodeWhenTheClocksChange(t *testing.T) {
	const script = `export default function convert(event) {
		const times = [];
		for (let at = Date.UTC(2026, 0); at < Date.UTC(2027, 0); at += 864e5) {
			const isNearChange = new Date(at - 864e5).getTimezoneOffset() !== new Date(at + 2 * 864e5).getTimezoneOffset();
			for (let minutes = 0; minutes < 1440 && isNearChange; minutes += 30) {
				const day = new Date(at);
				const text = new Date(at + minutes * 6e4).toISOString().slice(0, 19);
				times.push(Date.parse(text), +new Date(text), +new Date([text]), Date.parse(text + "Z"), new Date(text).getHours(),
					+new day.constructor(2026, day.getUTCMonth(), day.getUTCDate(), 0, minutes), day.setHours(0, minutes), day.setDate(day.getDate() + 1));
			}
		}
		event.body = times.join();
	}`
	s := with(t, map[string]string{"filter.js": script, "convert.mjs": script, "main.mjs": `
		import convert from "./convert.mjs";
		process.env.TZ = process.argv[2];
		const event = {};
		convert(event);
		console.log(event.body);`})
	for _, zone := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"} {
		got := strings.Split(filter(t, s, 0, []string{"go"}, "--set", "env.TZ="+zone, "--set", "timeout=1m").Stdout(), ",")
		want := strings.Split(tool(t, s, "node", "main.mjs", zone), ",")
		if len(want) < 1000 {
			t.Fatalf("Node.js finds no change of the clocks in %s", zone)
		}
		binary.SameLines(t, zone, got, want)
	}
}

func TestPackagesFromNpm(t *testing.T) {
	s := with(t, map[string]string{"package.json": "{}", "filter.js": `
		import dayjs from "dayjs";
		import timezone from "dayjs/plugin/timezone";
		import utc from "dayjs/plugin/utc";
		import { z } from "zod";
		dayjs.extend(utc);
		dayjs.extend(timezone);
		export default function (event) {
			const [url, time] = event.body.split(" ");
			const there = dayjs(time).tz("America/New_York").format();
			const back = dayjs.tz(there.slice(0, 19), "America/New_York").toISOString();
			event.body = [z.url().safeParse(url).success, there, back].join(" ");
		}`})
	tool(t, s, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "zod@4.1.12", "dayjs@1.11.13")
	got := filter(t, s, 0, []string{"https://example.com/a?b 2026-01-15T05:30:00Z", "example 2026-07-15T16:00:00Z"})
	binary.SameLines(t, "the output", binary.Lines(got.Stdout()), []string{
		"true 2026-01-15T00:30:00-05:00 2026-01-15T05:30:00.000Z",
		"false 2026-07-15T12:00:00-04:00 2026-07-15T16:00:00.000Z",
	})
}

func TestLongNumbersSurvive(t *testing.T) {
	const (
		record = `{"id":9007199254740993,"near":9007199254740992,"f":0.12345678901234567890123,"huge":-1e400,"tiny":1e-400,"n":0.1}`
		price  = `{"p":19.989999999999998}`
		list   = `[1234567890123456789,1234567890123456790]`
	)
	cases := [][3]string{
		{record, `JSON.stringify(parsed)`, record},
		{record, `JSON.stringify({ ...parsed })`, "RangeError"},
		{record, `JSON.stringify(parsed, (key, value) => value)`, record},
		{record, `JSON.stringify(JSON.parse(text, (key, value) => value))`, record},
		{record, `JSON.stringify(parsed, ["id"])`, `{"id":9007199254740993}`},
		{record, `JSON.stringify([Object.assign(parsed, { id: 7 }).id, typeof parsed.near])`, `[7,"number"]`},
		{record, `JSON.stringify([parsed.id])`, "RangeError"},
		{list, `JSON.stringify(parsed)`, list},
		{list, `JSON.stringify(parsed.slice(1))`, "RangeError"},
		{list, `JSON.stringify(parsed.reverse())`, "RangeError"},
		{`18446744073709551615`, `JSON.stringify(parsed)`, `18446744073709551615`},
		{`{"id":2234567890123456701}`, `JSON.stringify({ ...parsed, n: 1 })`, `{"id":2234567890123456701,"n":1}`},
		{`{"id":2234567890123456702}`, `JSON.stringify({ ...parsed })`, "RangeError"}, // it rounds to the same
		{`{"a":18446744073709551615}`, `JSON.stringify(kept = parsed)`, `{"a":18446744073709551615}`},
		{`1`, `JSON.stringify(kept)`, `{"a":18446744073709551615}`},
		{`{"a":18446744073709551614}`, `JSON.stringify({ a: kept.a })`, "RangeError"},
		{`1`, `JSON.stringify({ a: kept.a })`, "RangeError"},
		{price, `JSON.stringify(parsed)`, price},
		{price, `JSON.stringify((parsed.p = Math.round(parsed.p * 100) / 100, parsed))`, `{"p":19.99}`},
		{price, `(event.set("p", Math.round(event.get("p") * 100) / 100), event.body)`, `{"p":19.99}`},
		{`{"t":1767268800000000100}`, `JSON.stringify((parsed.t = Math.floor(parsed.t / 1e9) * 1e9, parsed))`, "RangeError"},
		{`{"t":1767268801123000000}`, `JSON.stringify({ ...parsed, own: 1e20 })`, `{"t":1767268801123000000,"own":100000000000000000000}`},
		{record, `(event.set("x", [event.get("id") + 1n]), event.field("x").raw)`, `[9007199254740994]`},
		{`{"o":[1.23456789012345678901,null,1e400]}`, `(event.set("x", event.get("o")), event.field("x").raw)`, `[1.23456789012345678901,null,1e400]`},
	}
	var script strings.Builder
	var lines, want []string
	script.WriteString("let kept; const steps = [")
	for _, c := range cases {
		fmt.Fprintf(&script, "(event, text, parsed) => %s,\n", c[1])
		lines = append(lines, c[0])
		want = append(want, c[2])
	}
	script.WriteString(`]; export default function (event) {
		try { event.body = steps.shift()(event, event.body, JSON.parse(event.body)); } catch (error) { event.body = error.name; }
	}`)
	s := with(t, map[string]string{"filter.js": script.String()})
	binary.SameLines(t, "the output", binary.Lines(filter(t, s, 0, lines, "--set", "stateful=true").Stdout()), want)
}
