//go:build integration

package python

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestAnExceptionFailsOnlyItsEventAndKeepsTheInstance(t *testing.T) {
	s := open(t, folder(t, files{
		"helper.py": "def halve(text):\n    return int(text) // 2\n",
		"filter.py": `import sys, helper
seen = 0
def process(event):
    global seen
    seen += 1
    print("event", seen)
    event.emit("void") if event.body == "x" else None
    if event.body == "exit": sys.exit(3)
    if event.body == "recurse": process(event)
    if event.body == "return": return False
    while event.body == "flood": event.emit("x" * 1000)
    event.body = f"{helper.halve(event.body)} of {min(seen, 100)}"
`}))
	expect(t, s.run("4", "x", "exit", "return", "flood", "6", "recurse", "8"),
		"2 of 1", "3 of 6", "4 of 100",
		"failed: helper.py:2: ValueError: invalid literal for int() with base 10: 'x'\n  at halve (helper.py:2)\n  at process (filter.py:12)",
		"failed: filter.py:8: SystemExit: 3",
		"failed: returned a bool",
		"failed: max_output",
		"failed: RecursionError")
	binary.WantText(t, s.log.String(), `text="event 2"`)
	if resets := s.env.Metrics.Counter("wasm_resets").Load(); resets != 0 {
		t.Errorf("the instance was replaced %d times", resets)
	}
}

func TestALimitCostsAtMostOneEvent(t *testing.T) {
	s := open(t, folder(t, files{"filter.py": `import json, os
leak = []
def process(event):
    if event.body == "leak": leak.append(bytearray(20 << 20))
    if event.body == "hoard": bytearray(100 << 20)
    if event.body == "quit": os._exit(0)
    if event.body == "deep": json.loads("[" * 100_000)
`}))
	expect(t, s.run("leak", "leak", "leak", "leak", "hoard", "quit", "deep", "last"),
		"leak", "leak", "leak", "leak", "last",
		"failed: raise memory_limit (module closed with exit_code(1)): filter.py:5: MemoryError",
		"failed: exit_code(0)",
		"failed: RecursionError")
}

func TestMistakesShowAtCheck(t *testing.T) {
	const process = "def process(event): pass\n"
	for source, want := range map[string]string{
		"def process(event):\n    x = = 1\n":        "filter.py:2: SyntaxError: invalid syntax",
		"def process(event):\n    import broken\n":  "broken.py:3: IndentationError",
		"\nimport absent\n":                         "filter.py:2: ModuleNotFoundError: No module named 'absent'; put the module beside",
		"import gzip\n":                             "No module named 'zlib'; this part of the standard library is not available",
		"from fast import speed\n":                  "packages/fast/__init__.py:1: ModuleNotFoundError: fast._core is compiled machine code",
		"def filter(event): pass\n":                 "write `def process(event):`",
		"async def process(event): pass\n":          "process cannot be async",
		process + "def tick(tick): pass\n":          "call config.tick_every",
		process + "def setup(c): c.tick_every(5)\n": "refuses its params: filter.py:2: TypeError: a duration must be a datetime.timedelta",
		"from sluice import state\nstate.get('')\n": "filter.py:2: ValueError: there is no state until the first event",
	} {
		_, err := tryOpen(t, folder(t, files{
			"filter.py":                 source,
			"broken.py":                 "\nif True:\npass\n",
			"packages/fast/__init__.py": "from . import _core\n",
			"packages/fast/_core.cpython-311-x86_64-linux-gnu.so": "\x7fELF",
		}), nil)
		if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), "‹", ""), want) {
			t.Errorf("%q gives %v, not %q", source, err, want)
		}
	}
}

func TestValuesCrossExactly(t *testing.T) {
	const body = `setattr(event, "body", '{"big":-123456789012345678901234567890,"id":9007199254740993,"f":1.50,"z":null,"o":{"a":[1]}}') or `
	const empty = `setattr(event, "body", "{}") or `
	s := open(t, folder(t, files{"filter.py": evaluator}))
	s.evaluate(map[string]string{
		body + `[event.get(p, "none") for p in ("big", "id", "f", "z", "o", "x")]`: "[-123456789012345678901234567890, 9007199254740993, 1.5, None, {'a': [1]}, 'none']",
		body + `event.remove("big").remove("o").set("z", -2**70).body`:             `{"id":9007199254740993,"f":1.50,"z":-1180591620717411303424}`,

		empty + `event.set("a", 2.0).set("b", 1e16).set("c", 1e-5).set("d", -0.0).body`: `{"a":2.0,"b":1e+16,"c":1e-05,"d":-0.0}`,
		empty + `event.set("a", {"é": (1, None)}).set("b", "\ud83d\n").body`:            "{\"a\":{\"é\":[1,null]},\"b\":\"\ufffd\\n\"}",
		empty + `event.set("a", ["\ud83d"]).body`:                                       "{\"a\":[\"\ufffd\"]}",
		empty + `event.set("a", "\udcff\"\t").body`:                                     "{\"a\":\"\xff\\\"\\u0009\"}",
		empty + `event.set("a", m("http").HTTPStatus.OK).body`:                          `{"a":200}`,
		empty + `event.set("a", float("nan"))`:                                          "failed: ValueError: the number is not finite",
		empty + `event.set("a", m("datetime").date.min)`:                                "failed: TypeError: Object of type date is not JSON serializable",
		empty + `event.get(1)`:                                                          "failed: TypeError: expected a str, not an int",

		`event.set_header("h", m("http").HTTPMethod.GET).header("h")`:   "GET",
		`event.set_header("h", "").header("h") == ""`:                   "True",
		`ascii(event.set_header("h", b"\xff\xed\xb2\x80").header("h"))`: `'\udcff\udced\udcb2\udc80'`,
		`"\udcff한"`:                           "\xff한",
		`event.set_header("h", None)`:         "failed: TypeError: expected text, bytes or a number, not None",
		`event.emit({})`:                      "failed: convert it, as with str or json.dumps",
		`event.emit(m("decimal").Decimal(1))`: "failed: TypeError: expected text, bytes or a number, not a Decimal",
		`sluice.count("things", -1)`:          "failed: a counter cannot go down",
		`sluice.state`:                        `failed: put "from sluice import state" at its top`,
	})
	expect(t, s.run("kept.append(event)", "kept[0].body"), "None", "failed: from an earlier call")
}

func TestTheStandardLibraryWorksOrFailsLoudly(t *testing.T) {
	open(t, folder(t, files{"filter.py": evaluator})).evaluate(map[string]string{
		`m("re").sub(r"\d+", "#", "a12")`:                    "a#",
		`m("hashlib").sha256(b"abc").hexdigest()[:16]`:       "ba7816bf8f01cfea",
		`m("hmac").new(b"key", b"", "sha1").hexdigest()[:8]`: "f42bb0ee",
		`m("base64").b64encode(b"hi").decode()`:              "aGk=",
		`m("urllib.parse").parse.parse_qs("a=%C3%A9")`:       "{'a': ['é']}",
		`m("ipaddress").ip_address("10.0.0.1").is_private`:   "True",
		`m("uuid").uuid4() != m("uuid").uuid4()`:             "True",
		`m("decimal").Decimal("0.1") * 3`:                    "0.3",
		`"é".encode("cp1252")`:                               `b'\xe9'`,
		`m("dataclasses").make_dataclass("P", "x")(1)`:       "P(x=1)",
		`m("logging").warning("said")`:                       "None",

		`m("datetime").datetime.strptime("01/Jul/2026", "%d/%b/%Y").astimezone(m("zoneinfo").ZoneInfo("Europe/Paris"))`: "2026-07-01 02:00:00+02:00",
		`m("zoneinfo").ZoneInfo("Mars/Olympus")`: "failed: No time zone found",
		`m("socket").socket()`:                   "failed: OSError",
		`m("threading").Thread().start()`:        "failed: can't start new thread",
		`m("time").sleep(0.001)`:                 "failed: OSError",
		`m("ssl")`:                               "failed: not available in the sandbox",
	})
}

func TestStrftimeHasTheCodesOfGlibc(t *testing.T) {
	const at = `m("datetime").datetime(2026, 1, 2, 15, 4, 5, 6)`
	open(t, folder(t, files{"filter.py": evaluator})).evaluate(map[string]string{
		at + `.strftime("%F|%l|%k|%P|%^b|%#p|%-l|%_m|%0e|%5d|%6a|%Ey|%%l|%f")`: "2026-01-02| 3|15|pm|JAN|pm|3| 1|02|00002|   Fri|26|%l|000006",
		`format(` + at + `, "%-I:%M%P")`:                                       "3:04pm",
		`m("time").strftime("年%l", m("time").gmtime(0))`:                       "年12",
		at + `.strftime("%S.%3N")`:                                             "failed: ValueError: strftime has no code %3N",
		at + `.strftime("%d%")`:                                                "failed: ValueError: strftime has no code %",
	})
}

func TestATestCanFixTheClock(t *testing.T) {
	s := open(t, folder(t, files{"filter.py": evaluator}))
	defer clock.Freeze(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))()
	expect(t, s.run(`m("datetime").datetime.now()`), "2030-01-02 03:04:05")
}

func TestHashesAreTheSameInEveryInstance(t *testing.T) {
	dir := folder(t, files{"filter.py": evaluator})
	expect(t, open(t, dir).run(`hash("a")`), open(t, dir).run(`hash("a")`)...)
}

func TestStateIsDeclaredByItsUse(t *testing.T) {
	for _, source := range []string{
		"from sluice import state\ndef process(e):\n    e.body = state.add('n')\n",
		"import sluice\ndef process(e):\n    e.body = sluice.state.add('n')\n",
		"def process(event):\n    event.body = event.state.add('n')\n",
	} {
		expect(t, open(t, folder(t, files{"filter.py": source})).run("", ""), "1", "2")
	}
}
