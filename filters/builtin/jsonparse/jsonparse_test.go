package jsonparse

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.ParserDocs) }

func TestABodyIsCheckedAndKeepsItsSpelling(t *testing.T) {
	const exact = `{"id": 18446744073709551615,"price":1.50,"e":1E+2,"s":"\u00e9"}`
	bt.Check(t, Interceptor, "",
		bt.Case{In: exact},
		bt.Case{In: "\uFEFF  " + exact + "\r\n", Body: exact},
		bt.Case{In: "{\r\n  \"a\": [1.0,\n 2],\n  \"b\": \"x y\"\n}", Body: `{"a":[1.0,2],"b":"x y"}`},
		bt.Case{In: "{\"a\":\"caf\xe9\"}", Body: "{\"a\":\"caf\uFFFD\"}"},
		bt.Case{In: `{"a":1,}`, Fails: "not valid JSON at byte 8"},
		bt.Case{In: `{"a":1} {"a":2}`, Fails: "at byte 9"},
		bt.Case{In: `{"a":"cut`, Fails: "cut off"},
		bt.Case{In: " ", Dropped: true},
		bt.Case{In: "[1]", Fails: "set to_field"},
		bt.Case{In: strings.Repeat("[", jsonscan.MaxDepth+1), Fails: "more than 10000 levels"})
}

func TestOfARepeatedNameTheLastCounts(t *testing.T) {
	bt.Check(t, Interceptor, "",
		bt.Case{In: `{"a":"first","a":"last"}`, Body: `{"a":"last"}`},
		bt.Case{In: `{"a":{"x":1,"x":2} , "b":[{"y":1,"\u0079":2,"y":3}],"a":0}`, Body: `{"b":[{"y":3}],"a":0}`})
	bt.Check(t, Interceptor, "from_field = 'm'",
		bt.Case{In: `{"m":"junk","m":"{\"a\":1,\"a\":2}","a":0}`, Body: `{"m":"junk","m":"{\"a\":1,\"a\":2}","a":[0,2]}`})
}

func TestJSONInsideAString(t *testing.T) {
	const inner = `{"id":9007199254740993,"say":"\"hi\""}`
	once := strconv.Quote(inner + "\n")
	twice := strconv.Quote(once)
	bt.Check(t, Interceptor, "from_field = 'log'\nto_field = 'log'",
		bt.Case{In: `{"log":` + once + `,"n":1}`, Body: `{"log":` + inner + `,"n":1}`},
		bt.Case{In: `{"log":` + twice + `}`, Body: `{"log":` + inner + `}`},
		bt.Case{In: `{"log":` + inner + `}`},
		bt.Case{In: `{"log":"[1, 2]"}`, Body: `{"log":[1, 2]}`},
		bt.Case{In: `{"log":"\"12\""}`, Body: `{"log":"12"}`},
		bt.Case{In: `{"other":1}`})
	bt.Check(t, Interceptor, "",
		bt.Case{In: twice, Body: inner},
		bt.Case{In: once[1 : len(once)-1], Body: inner},
		bt.Case{In: `say \"hi\"`, Fails: "at byte 1"})
}

func TestAHeaderJoinsTheBody(t *testing.T) {
	headers := bt.H{"meta": `{"zone":"eu"}`}
	bt.Check(t, Interceptor, "from_header = 'meta'", bt.Case{In: `{"a":1}`, InHeaders: headers, Body: `{"a":1,"zone":"eu"}`, Headers: headers})
}

func TestOnlySomeLinesAreJSON(t *testing.T) {
	bt.Check(t, Interceptor, "fallback_field = 'log.message'",
		bt.Case{In: `{"a":1}`},
		bt.Case{In: `panic: "x"`, Body: `{"log":{"message":"panic: \"x\""}}`},
		bt.Case{In: `404`, Body: `{"log":{"message":"404"}}`},
		bt.Case{In: `{"pw":"S","x":"cu`, Fails: "no later step could hide"},
		bt.Case{In: `[{"pw":"S"}]`, Fails: "no later step could hide"},
		bt.Case{In: ``, Dropped: true})
	bt.Check(t, Interceptor, "from_field = 'm'\nskip_invalid = true",
		bt.Case{In: `{"m":"{\"m\":\"hi\",\"a\":1}"}`, Body: `{"m":"hi","a":1}`},
		bt.Case{In: `{"m":"{plain"}`}, bt.Case{In: `{"m":"true"}`}, bt.Case{In: `{}`}, bt.Case{In: `text`})
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "fallback_field = 'm'\nskip_invalid = true", "keep one of the two")
	bt.Refuses(t, Interceptor, "fallback_field = 'm.'", "empty name")
}

func decoded(text []byte) (value any, err error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	err = d.Decode(&value)
	return value, err
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add([]byte("{\"a\":1,\n\"a\":[{\"\xff\":1,\"\xfe\":2}]}"))
	f.Add([]byte(`"{\"a\":1}"`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var d decoder
		value, err := d.decode(text)
		if err != nil {
			if json.Valid(text) {
				t.Fatal(err)
			}
			return
		}
		if !json.Valid(value) || !utf8.Valid(value) || bytes.ContainsAny(value, "\r\n") {
			t.Fatalf("got %q", value)
		}
		if _, repeats := d.repeats.Find(value); repeats {
			t.Fatalf("%s repeats a name", value)
		}
		want, _ := decoded(text)
		if _, isString := want.(string); isString || !json.Valid(text) {
			return
		}
		if got, _ := decoded(value); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s", value)
		}
	})
}

const logLine = `{"time":"2026-01-02T03:04:05.678Z","level":"info","msg":"request done","http":{"method":"GET","path":"/cart","status":200},"took":0.012}`

func BenchmarkBody(b *testing.B) { bt.Benchmark(b, Interceptor, "", agenttest.Event{Body: logLine}) }

func BenchmarkField(b *testing.B) {
	bt.Benchmark(b, Interceptor, "from_field = 'log'", agenttest.Event{Body: `{"stream":"stdout","log":` + strconv.Quote(logLine) + `}`})
}

func TestAnEventWithNothingToParseIsNoFailure(t *testing.T) {
	bt.Check(t, Interceptor, "", bt.Case{In: " \t ", Dropped: true})
	bt.Check(t, Interceptor, "from_field = 'r'", bt.Case{In: `{"a":1}`}, bt.Case{In: "text", Fails: `output = "json"`})
	bt.Check(t, Interceptor, "from_header = 'r'", bt.Case{In: "text"})
}
