package grok

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

const (
	accessLine = `192.0.2.1 - ann [02/Jan/2026:03:04:05 +0000] "GET /cart HTTP/1.1" 200 512 "-" "curl/8.5"`
	asJSON     = "output = 'json'\n"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, "../../../docs/grok.md") }

func TestAStackTraceStaysInTheMessage(t *testing.T) {
	for _, flags := range []string{"", "(?m)"} {
		bt.Check(t, Interceptor, asJSON+"patterns = '"+flags+"^%{LOGLEVEL:level} %{GREEDYDATA:message}'",
			bt.Case{In: "ERROR full\n at save\n at main", Body: `{"level":"ERROR","message":"full\n at save\n at main"}`})
	}
}

func TestRubysSyntax(t *testing.T) {
	bt.Check(t, Interceptor, `patterns = ['^(?<path>(/[[[:alnum:]]_.-]*)+)$', '^a(?<rest>.?*)', '^(?<big>(?:x{1,60}y{1,60}){1,60})$',
		'(?<=id=)(?>%{INT:id})(?!x)', '(?P<old>z)', '%{CODE:code=[A-Z]{2}}/%{CODE:again}', '\%{WORD}(?<after>.)']`,
		bt.Case{In: "/srv/log/a.1", Headers: bt.H{"path": "/srv/log/a.1"}},
		bt.Case{In: "abc", Headers: bt.H{"rest": "bc"}},
		bt.Case{In: "xxyxy", Headers: bt.H{"big": "xxyxy"}},
		bt.Case{In: "id=12x id=34", Headers: bt.H{"id": "34"}},
		bt.Case{In: "z", Headers: bt.H{"old": "z"}},
		bt.Case{In: "DE/FR", Headers: bt.H{"code": "DE", "again": "FR"}},
		bt.Case{In: "%{WORD}!", Headers: bt.H{"after": "!"}})
}

func TestCapturesBecomeHeadersByDefault(t *testing.T) {
	bt.Check(t, Interceptor, "definitions = { ID = '#%{INT:n}' }\nfailure_header = 'f'\n"+
		`patterns = ['^(?:%{ID}|n=%{INT:n}) (?<[a][b]>\w+) (?<rest>.*)', '^%{LOGLEVEL:level} %{WORD:level}']`,
		bt.Case{In: "#1 x \xff", Headers: bt.H{"n": "1", "a.b": "x", "rest": "\xff"}},
		bt.Case{In: "n=2 y ", Headers: bt.H{"n": "2", "a.b": "y"}},
		bt.Case{In: "WARN x", Headers: bt.H{"level": "WARN"}},
		bt.Case{In: "\xff", Headers: bt.H{"f": "no grok pattern matches"}})
}

func TestNumbersAreReadAsRubyReadsThemButNoZeroIsMadeUp(t *testing.T) {
	var cases []bt.Case
	for text, want := range map[string][2]string{
		"12.5": {"12", "12.5"}, "-12.9ms": {"-12", "-12.9"}, "+007": {"7", "7.0"}, ".5": {"0", "0.5"}, "5.": {"5", "5.0"},
		" 1_000": {"1000", "1000.0"}, "1__0": {"1", "1.0"}, "1,234": {"1", "1.0"}, "2e3": {"2", "2000.0"}, "2e": {"2", "2.0"},
		"0x1F": {"0", "0.0"}, "18446744073709551616": {"18446744073709551616", "18446744073709552000.0"},
		"-": {"null", "null"}, "NaN": {`"NaN"`, `"NaN"`}, "none": {`"none"`, `"none"`},
	} {
		cases = append(cases, bt.Case{In: text, Body: fmt.Sprintf(`{"i":%s,"f":%s}`, want[0], want[1])})
	}
	bt.Check(t, Interceptor, asJSON+"patterns = '(?<i:int>%{GREEDYDATA:f:float})'", cases...)
}

func TestBoolsAndStrayBytes(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '%{WORD:b:bool} %{GREEDYDATA:s}'",
		bt.Case{In: "true \"q\"\xff", Body: "{\"b\":true,\"s\":\"\\\"q\\\"\uFFFD\"}"},
		bt.Case{In: "maybe x", Fails: `"b" is not a valid bool`})
}

func TestNamesArePaths(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '%{INT:a.b} %{INT:[a][c]?} %{INT:[d.e]} %{INT:long} %{INT:[@metadata][k]}'",
		bt.Case{In: "1 2 3 4 5", Body: `{"a":{"b":"1","c":"2"},"d.e":"3","long":"4"}`, Headers: bt.H{"@metadata.k": "5"}})
}

func TestANameCapturedSeveralTimesKeepsEveryValue(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '^%{WORD:a.b}(?: %{INT:[a][b]:int})?'",
		bt.Case{In: "x 2", Body: `{"a":{"b":["x",2]}}`}, bt.Case{In: "x", Body: `{"a":{"b":"x"}}`})
}

func TestANameMayBeAValueInOneBranchAndAnObjectInAnother(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '^(?:name=%{WORD:host})? ?(?:ip=%{IP:[host][ip]})?$'",
		bt.Case{In: "name=a", Body: `{"host":"a"}`},
		bt.Case{In: "ip=::1", Body: `{"host":{"ip":"::1"}}`},
		bt.Case{In: "name=a ip=::1", Body: `{"host":["a",{"ip":"::1"}]}`})
}

func TestEmptyCapturesAreKeptOnlyIfAsked(t *testing.T) {
	const patterns = "patterns = '^%{WORD:a},%{DATA:b},%{INT:c}?$'\n"
	bt.Check(t, Interceptor, asJSON+patterns, bt.Case{In: "x,,", Body: `{"a":"x"}`})
	bt.Check(t, Interceptor, asJSON+patterns+"keep_empty_captures = true", bt.Case{In: "x,,", Body: `{"a":"x","b":"","c":null}`})
	bt.Check(t, Interceptor, patterns+"keep_empty_captures = true", bt.Case{In: "x,,", Headers: bt.H{"a": "x", "b": ""}})
}

func TestEveryPatternCanContribute(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"break_on_match = false\npatterns = ['user=%{WORD:r.user}', 'ms=%{INT:r.ms:int}', 'ok=%{WORD:ok}']",
		bt.Case{In: "ms=3 user=ann", Body: `{"r":{"user":"ann","ms":3}}`},
		bt.Case{In: "ok=y", Body: `{"ok":"y"}`},
		bt.Case{In: "junk", Fails: "no grok pattern matches"})
}

func TestAMatchThatCapturesNoTextDoesNotCostTheBody(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '%{DATA:m}'", bt.Case{In: "text", Fails: "the text would be lost"})
	bt.Check(t, Interceptor, asJSON+"patterns = '%{WORD}'\ntext_field = 'message'", bt.Case{In: "text", Body: `{"message":"text"}`})
}

func TestACaptureDoesNotOverwriteAFieldUnasked(t *testing.T) {
	const keys = asJSON + "patterns = '%{WORD:host} %{GREEDYDATA:m}'\nfrom_field = 'm'\n"
	const in = `{"host":{"name":"a"},"m":"b up"}`
	bt.Check(t, Interceptor, keys, bt.Case{In: in, Body: `{"host":[{"name":"a"},"b"],"m":"up"}`})
	bt.Check(t, Interceptor, keys+"overwrite = true", bt.Case{In: in, Body: `{"host":"b","m":"up"}`})
}

func TestAFailureSaysHowFarTheBestPatternGot(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = ['^%{LOGLEVEL:level} took %{INT:ms}ms', '%{COMBINEDAPACHELOG}']",
		bt.Case{In: "INFO took long", Fails: "pattern 1 gets to offset 10: after `%{LOGLEVEL:level} took `, `%{INT:ms}` does not match"},
		bt.Case{In: "INFO took 5", Fails: "offset 11, the end of the text: after `%{INT:ms}`, `ms` does not match"},
		bt.Case{In: "INFO tok", Fails: "after `%{LOGLEVEL:level} to`, `ok %{INT:ms}` does not match"},
		bt.Case{In: strings.Replace(accessLine, "Jan", "01", 1),
			Fails: "pattern 2 gets to offset 20: after `%{HTTPDUSER:user.name}) \\[`, `%{HTTPDATE:timestamp}` in HTTPD_COMMONLOG does not match"})
	bt.Check(t, Interceptor, "patterns = '%{INT:n}'", bt.Case{In: "x", Fails: "pattern 1 fails at its start: `%{INT:n}` matches nowhere"})
}

func TestAFloodOfFailuresIsExplainedOnlyInPart(t *testing.T) {
	events := slices.Repeat([]agenttest.Event{{Body: "x"}}, 5*explanationsAtOnce)
	_, reasons := bt.Run(t, bt.Step(t, Interceptor, "patterns = '%{INT:n}'"), events...)
	plain := slices.Index(reasons, errNoMatch.Error())
	if len(reasons) != len(events) || plain < explanationsAtOnce {
		t.Errorf("got %d failures, and the first with no details at %d", len(reasons), plain)
	}
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, asJSON+"names = 'legacy'\ndefinitions = { A = '%{B}', B = '%{A}', C = 'x[', D = '%{NONE}' }\n"+
		"patterns = ['%{NOPE}', '%{A}', '%{INT:a;int}', '%{ip:a}', '%{INT', '(', '%{INT}', '%{C:c}', '%{D}', '%{TOMCAT8_LOG}', '%{INT:a>}', '%{INT:a..b}']",
		`pattern 1: unknown pattern "NOPE"`, "pattern_files", "A contains itself in B", "write a:int", `did you mean "IP"`, "not closed",
		"pattern 6: missing closing )", "pattern 7: it captures nothing", " in C: ", `in D: unknown pattern "NONE"`, `only with names = "ecs"`,
		"holds > or )", "has an empty name")
}

func TestExpansionHasLimits(t *testing.T) {
	const nestingLimit = 100
	chain := func(levels int, format string) string {
		keys := "patterns = '%{P0}'\n[definitions]\n"
		for i := range levels - 1 {
			keys += fmt.Sprintf("P%d = '"+format+"'\n", i, i+1)
		}
		return keys + fmt.Sprintf("P%d = '(?<x>x)'", levels-1)
	}
	bt.Check(t, Interceptor, chain(nestingLimit, "%%{P%d}"), bt.Case{In: "x", Headers: bt.H{"x": "x"}})
	bt.Refuses(t, Interceptor, chain(nestingLimit+1, "%%{P%d}"), "more than 100 deep")
	bt.Refuses(t, Interceptor, chain(40, "%%{P%d}%%{P%[2]d}"), "more than 1 MiB")
	bt.Refuses(t, Interceptor, "patterns = ["+strings.Repeat("'a',", maxPatterns+1)+"]", "the limit is 1000")
}

func FuzzAnyPatternGivesJSONOrAReason(f *testing.F) {
	f.Add(`%{INT:a.b:int} (?<[c][d]>\w+)\%{X}`, "A %{B:b:float}\r\nB .*", "1 x%{X}")
	f.Add(`%{A:a}x`, "# c\nA %{INT:n}(?=y)", "1z")
	f.Fuzz(func(t *testing.T, text, file, body string) {
		known := named.Builtins("ecs")
		addLines(known, "file", file)
		g := &grok{Patterns: []string{text}, KeepEmptyCaptures: true}
		if g.compilePatterns(known) != nil {
			return
		}
		g.FailureHeader = "f"
		w := newWorker(g)
		w.object = new(field.Object)
		if err := w.match([]byte(body)); err != nil {
			if reason := w.explain([]byte(body)); !errors.Is(reason, errNoMatch) {
				t.Error(reason)
			}
		} else if out, err := w.object.JSON(); err == nil && !json.Valid(out) {
			t.Errorf("%s is not JSON", out)
		}
	})
}

const nineOthers = `'%{SYSLOGLINE}', '%{HAPROXYHTTP}', '%{HTTPD_ERRORLOG}', '%{TOMCATLOG}', '%{SQUID3}', '%{ELB_ACCESS_LOG}',
	'%{MONGO3_LOG}', '%{REDISLOG}', '%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} %{GREEDYDATA:message}', `

func BenchmarkAccessLog(b *testing.B) {
	for name, keys := range map[string]string{
		"ecs":          "patterns = '%{COMBINEDAPACHELOG}'",
		"legacy":       "patterns = '%{COMBINEDAPACHELOG}'\nnames = 'legacy'",
		"tenth of ten": "patterns = [" + nineOthers + "'%{COMBINEDAPACHELOG}']",
		"none of nine": "patterns = [" + nineOthers + "]\nfailure_header = 'f'",
	} {
		b.Run(name, func(b *testing.B) { bt.Benchmark(b, Interceptor, asJSON+keys, agenttest.Event{Body: accessLine}) })
	}
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		bt.Step(b, Interceptor, "patterns = '%{COMBINEDAPACHELOG}'")
	}
}

func TestWhatLogstashIgnoresInAReferenceIsIgnored(t *testing.T) {
	bt.Check(t, Interceptor, asJSON+"patterns = '%{WORD:} %{NUMBER:b:int } %{INT:c:str} %{INT:d:number} %{INT:e:date} %{INT:f:} %{INT }'",
		bt.Case{In: "x 1 2 3 4 5 6", Body: `{"b":1,"c":"2","d":"3","e":"4","f":"5"}`})
}

func TestAMissingFieldFailsUnlessItIsNotRequired(t *testing.T) {
	const keys = "patterns = '%{INT:n}'\nfrom_field = 'm'\n"
	bt.Check(t, Interceptor, keys, bt.Case{In: `{}`, Fails: "required = false"})
	bt.Check(t, Interceptor, keys+"required = false", bt.Case{In: `{}`}, bt.Case{In: `{"m":"x"}`, Fails: "no grok pattern matches"})
}
