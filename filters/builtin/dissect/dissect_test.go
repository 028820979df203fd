package dissect

import (
	"encoding/json"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const (
	accessLine = `192.0.2.1 - ann [02/Jan/2026:03:04:05 +0000] "GET /cart HTTP/1.1" 200 512 "-" "curl/8.5"`
	accessKeys = `patterns = '%{client.ip} %{} %{user} [%{time}] "%{[http][method]} %{url} HTTP/%{http.version}" %{http.status} %{bytes} "%{referrer}" "%{agent}"'
convert = { "[http][status]" = "int", bytes = "int" }`
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.ParserDocs) }

func TestAnAccessLogBecomesTypedJSON(t *testing.T) {
	const want = `{"client":{"ip":"192.0.2.1"},"user":"ann","time":"02/Jan/2026:03:04:05 +0000","http":{"method":"GET","version":"1.1","status":200},` +
		`"url":"/cart","bytes":512,"referrer":"-","agent":"curl/8.5"}`
	bt.Check(t, Interceptor, accessKeys,
		bt.Case{In: accessLine, Body: want},
		bt.Case{In: "\uFEFF" + accessLine + " \r\n", Body: want},
		bt.Case{In: strings.Replace(accessLine, "512", "-", 1), Body: strings.Replace(want, "512", "null", 1)},
		bt.Case{In: strings.Replace(accessLine, "200", "OK", 1), Fails: `the field "http.status" is not a valid int`})
}

func TestTheLanguage(t *testing.T) {
	for _, c := range []struct{ name, pattern, text, want string }{
		{"the last key takes the rest", "%{a} %{b}", "1 2 3\n4\r\n", `{"a":"1","b":"2 3\n4"}`},
		{"empty values", "%{a},%{b},%{c},%{d}", ",2,,", `{"a":"","b":"2","c":"","d":""}`},
		{"skips", "%{} %{?b} %{c} %{?}", "1 2 3 4", `{"c":"3"}`},
		{"text after the last delimiter", "<%{a}>", "<1> more", `{"a":"1","unparsed":"more"}`},
		{"padding", "%{a->} %{->}-=%{b}", "1    2-=-=-=3", `{"a":"1","b":"3"}`},
		{"padding before a longer delimiter", "%{a->} [%{b}]", "1   [2]", `{"a":"1","b":"2"}`},
		{"padding at the start and end", "%{->} %{a->},", "   1,,,", `{"a":"1"}`},
		{"append with the delimiter", "%{a}-%{+a} %{b}:%{+a}", "1-2 3:4", `{"a":"1-2:4","b":"3"}`},
		{"append in order", "%{+a/3} %{+a/1->} %{+a->/2} %{+a/10}", "c a  b  d", `{"a":"a b c d"}`},
		{"the plain key comes first", "%{+a} %{a} %{+a}", "2 1 3", `{"a":"1 2 3"}`},
		{"append under another spelling", "%{[a][b]} %{+a.b}", "1 2", `{"a":{"b":"1 2"}}`},
		{"a repeated key", "%{a} %{a} %{+a}", "1 2 3", `{"a":["1","2 3"]}`},
		{"indirect", "%{?k}=%{&k} %{&j}:%{*j}", "a.b=1 2:c", `{"a.b":"1","c":"2"}`},
		{"indirect twice", "%{?k}=%{&k} %{?k}=%{&k}", "a=1 b=2", `{"a":"1","b":"2"}`},
		{"indirect from a field", "%{k} %{+k}=%{&k}", "a b=1", `{"k":"a b","a b":"1"}`},
		{"types", "%{a:int} %{b|float} %{c:bool->} %{d:e}", "1.9 2 no  x", `{"a":1,"b":2.0,"c":false,"d:e":"x"}`},
		{"odd delimiters", `%%{a\.b}→{%{@c}}`, "%é\xff→{\"}", "{\"a.b\":\"é\uFFFD\",\"@c\":\"\\\"\"}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bt.Check(t, Interceptor, "patterns = '"+c.pattern+"'", bt.Case{In: c.text, Body: c.want})
		})
	}
}

func TestAppendSeparator(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '%{a} %{+a}'\nappend_separator = ''", bt.Case{In: "1 2", Body: `{"a":"12"}`})
}

func TestKeysCanUseFieldsThatTheBodyHas(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '%{+day} %{&unit}'\nfrom_field = 'm'\nconvert = { ms = 'int' }",
		bt.Case{In: `{"day":"Jan 2","unit":"ms","m":"03:04 5"}`, Body: `{"unit":"ms","m":"03:04 5","day":"Jan 2 03:04","ms":5}`},
		bt.Case{In: `{"unit":"s","m":"03:04 5"}`, Body: `{"unit":"s","m":"03:04 5","day":"03:04","s":"5"}`},
		bt.Case{In: `{"unit":"ms","m":"03:04 x"}`, Fails: "the text of %{&unit} is not a valid int"},
		bt.Case{In: `{"m":"03:04 5"}`, Fails: `"unit" is empty or missing`})
}

func TestAFailureNamesTheDelimiter(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '[%{a}] %{b}: %{c}'",
		bt.Case{In: "[1] 2 3", Fails: `the dissect pattern does not match: the delimiter ": " after %{b} was not found from byte 5 on`},
		bt.Case{In: "x [1] 2: 3", Fails: `does not start with "["`})
}

func TestPatternsAreTriedInTurn(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = ['#%{note}', '%{a} %{b} (%{c})', '%{a}=%{d}']",
		bt.Case{In: "#a=b", Body: `{"note":"a=b"}`},
		bt.Case{In: "1 2=3", Body: `{"a":"1 2","d":"3"}`},
		bt.Case{In: "1 2 (3", Fails: `pattern 2 got furthest: the delimiter ")" after %{c}`})
}

func TestMistakes(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                                 "it is empty",
		"text":                             "makes no field",
		"%{} %{?a}":                        "makes no field",
		"%{a} %{b":                         "not closed",
		"%{a %{b}":                         "not closed",
		"%{a}%{b}":                         "put a delimiter between them",
		"%{+&a}":                           "only one of",
		"%{+/2}":                           "needs a name",
		"%{a} %{a.b}":                      "both a value and the object",
		"%{a..b}":                          "empty name",
		"%{&a}":                            "add %{*a}",
		"%{*a} %{b}":                       "add %{&a}",
		"%{a|ip}":                          "unknown type",
		"%{NUMBER:n:int}":                  "this is a grok pattern",
		strings.Repeat("%{a} ", maxKeys+1): "the limit is 1000",
	} {
		bt.Refuses(t, Interceptor, "patterns = '"+pattern+"'", "pattern 1", want)
	}
	bt.Refuses(t, Interceptor, "patterns = []", "must not be empty")
	bt.Refuses(t, Interceptor, "patterns = '%{size}'\nconvert = { sise = 'int' }", `no pattern makes the field "sise"`)
}

func FuzzAnyPatternMakesJSON(f *testing.F) {
	f.Add("[%{a.b->} %{+a.b/2}|%{*k}=%{&k:int} %{}]", "[1  2|x=3 4] rest")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		p := &parser{Patterns: []string{pattern}}
		if p.Check(pipeline.Env{}) != nil {
			return
		}
		b := agenttest.Batch(agenttest.Event{Body: text})
		defer b.Release()
		if _, err := agenttest.Apply(t.Context(), p, b); err != nil {
			t.Fatal(err)
		}
		for e := range b.All() {
			if !json.Valid(e.Body()) {
				t.Errorf("%s is not JSON", e.Body())
			}
		}
	})
}

func BenchmarkAccessLog(b *testing.B) {
	bt.Benchmark(b, Interceptor, accessKeys, agenttest.Event{Body: accessLine})
}

func TestAnEventWithNothingToParseIsNoFailure(t *testing.T) {
	const keys = "patterns = '%{a} %{b}'\n"
	bt.Check(t, Interceptor, keys, bt.Case{In: " \t ", Dropped: true})
	bt.Check(t, Interceptor, keys+"from_field = 'r'", bt.Case{In: `{"a":1}`}, bt.Case{In: "text", Fails: `output = "json"`})
	bt.Check(t, Interceptor, keys+"from_header = 'r'", bt.Case{In: "text"})
}
