package grok

import (
	"encoding/json"
	"testing"
	"time"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const accessLine = `192.0.2.1 - ann [02/Jan/2026:03:04:05 +0000] "GET /cart HTTP/1.1" 200 512 "-" "curl/8.5"`

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestAnAccessLogBecomesTypedJSON(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '%{COMBINEDAPACHELOG}'\noutput = 'json'",
		bt.Case{In: accessLine, Body: `{"source":{"address":"192.0.2.1"},"user":{"name":"ann"},"timestamp":"02/Jan/2026:03:04:05 +0000",` +
			`"http":{"request":{"method":"GET"},"version":"1.1","response":{"status_code":200,"body":{"size":512}}},` +
			`"url":{"original":"/cart"},"user_agent":{"original":"curl/8.5"}}`},
		bt.Case{In: "junk", Fails: "no grok pattern matches"})
}

func TestHeadersOnBothEngines(t *testing.T) {
	for _, prefix := range []string{"", "(?<!x)"} {
		bt.Check(t, Interceptor, "definitions = { ID = '#%{INT:n}' }\nfailure_header = 'f'\npatterns = ['"+prefix+
			`^(?:%{ID}|n=%{INT:n}) (?<[a][b]>\w+) (?<rest>.*)', '^%{LOGLEVEL:level}']`,
			bt.Case{In: "#1 x \xff", Headers: bt.H{"n": "1", "a.b": "x", "rest": "\xff"}},
			bt.Case{In: "n=2 y ", Headers: bt.H{"n": "2", "a.b": "y"}}, bt.Case{In: "WARN", Headers: bt.H{"level": "WARN"}},
			bt.Case{In: "\xff", Headers: bt.H{"f": "no grok pattern matches"}})
	}
}

func TestTypes(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '%{NOTSPACE:i:int} %{NOTSPACE:f:float} %{WORD:b:bool} %{GREEDYDATA:s}'\noutput = 'json'\nfailure_header = 'f'",
		bt.Case{In: `+007 .5 true "q"`, Body: `{"i":7,"f":0.5,"b":true,"s":"\"q\""}`},
		bt.Case{In: "1 NaN true x", Headers: bt.H{"f": `the capture "f" is not a valid float`}},
		bt.Case{In: "1 1 true \xff", Headers: bt.H{"f": `the capture "s" is not UTF-8, which JSON needs`}})
}

func TestCapturesFromAFieldJoinTheBody(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = 'took %{INT:[took][ms]:int}'\noutput = 'json'\nfrom_field = 'm'",
		bt.Case{In: `{"m":"took 5"}`, Body: `{"m":"took 5","took":{"ms":5}}`})
}

func TestEveryStandardPatternCompiles(t *testing.T) {
	known := definitions(nil)
	for name := range known {
		if _, err := new(grok).compile("%{"+name+"}", known); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "definitions = { A = '%{B}', B = '%{A}' }\noutput = 'json'\n"+
		"patterns = ['%{NOPE}', '%{A}', '%{INT:a:big}', '%{INT:a} %{INT:a.b}', '%{INT', '(', '%{INT}']",
		`pattern 1: unknown pattern "NOPE"`, "contains itself", "use int, float", "both a value and an object", "not closed",
		"missing closing )", "captures nothing")
}

func FuzzCompile(f *testing.F) {
	f.Add(`%{INT:a.b:int} (?<[c][d]>\w+)\%{X}`, "1 x%{X}")
	known := definitions(nil)
	f.Fuzz(func(t *testing.T, text, body string) {
		g := grok{Output: "json"}
		g.RegexTimeout = time.Second
		p, err := g.compile(text, known)
		if err != nil {
			return
		}
		if match, _ := p.re.Find([]byte(body)); match != nil {
			if out, err := p.object.appendJSON(nil, []byte(body), match); err == nil && len(out) > 0 && !json.Valid(out) {
				t.Errorf("%s is not JSON", out)
			}
		}
	})
}

func BenchmarkAccessLog(b *testing.B) {
	bt.Benchmark(b, Interceptor, "patterns = '%{COMBINEDAPACHELOG}'\noutput = 'json'", agenttest.Event{Body: accessLine})
}
