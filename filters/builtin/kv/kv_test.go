package kv

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.ParserDocs) }

// check takes each text followed by the body that it should become.
func check(t *testing.T, keys string, textsAndBodies ...string) {
	t.Helper()
	for i := 0; i < len(textsAndBodies); i += 2 {
		bt.Check(t, Interceptor, keys, bt.Case{In: textsAndBodies[i], Body: textsAndBodies[i+1]})
	}
}

func TestQuotesInsideAValueAndEmptyValuesSurvive(t *testing.T) {
	check(t, "",
		`level=error msg="could not open \"a b.txt\"" user= retry=3`, `{"level":"error","msg":"could not open \"a b.txt\"","user":"","retry":"3"}`,
		`a="" b= c=`, `{"a":"","b":"","c":""}`,
		`a='x "y"' "b c"=1 url=/p?q=1&r=2 pad=YQ==`, `{"a":"x \"y\"","b c":"1","url":"/p?q=1&r=2","pad":"YQ=="}`,
		`a="x y", b="z"; c=1`, `{"a":"x y","b":"z","c":"1"}`,
		"\uFEFF a=1\tb=caf\xe9  \r\n", "{\"a\":\"1\",\"b\":\"caf\uFFFD\"}")
}

func TestEscapes(t *testing.T) {
	check(t, "",
		`a="1\n\t2\\" b="\u00e9\ud83d\ude00\x1b\/\ud83d"`, "{\"a\":\"1\\n\\t2\\\\\",\"b\":\"é😀\\u001b/\uFFFD\"}",
		`a="C:\Users\tom \"x\"" b=C:\new`, `{"a":"C:\\Users\\tom \"x\"","b":"C:\\new"}`,
		`dir="C:\Program Files\" n=1`, `{"dir":"C:\\Program Files\\","n":"1"}`,
		`dir="D:\logs\" user="ann"`, `{"dir":"D:\\logs\\","user":"ann"}`)
}

func TestAQuoteThatEnclosesNothingIsText(t *testing.T) {
	check(t, "",
		`a='tis b=O'Brien c=5"`, `{"a":"'tis","b":"O'Brien","c":"5\""}`,
		`a="open b="x y"`, `{"a":"\"open","b":"x y"}`,
		`err=<nil> addr=[::1]:80`, `{"err":"<nil>","addr":"[::1]:80"}`)
}

func TestARepeatedKeyKeepsEveryValue(t *testing.T) {
	check(t, "", `tag=a n=1 tag=b tag=a`, `{"tag":["a","b","a"],"n":"1"}`)
}

func TestNoWordIsLost(t *testing.T) {
	const mixed = `2026-01-02 03:04:05  INFO port=80 ready =5 "two words"`
	check(t, "",
		`level=info cached dry-run`, `{"level":"info","cached":true,"dry-run":true}`,
		mixed, `{"port":"80","unparsed":"2026-01-02 03:04:05  INFO ready =5 \"two words\""}`,
		`shutting down`, `{"unparsed":"shutting down"}`,
		`== done ==`, `{"unparsed":"== done =="}`,
		`a=1 =5`, `{"a":"1","unparsed":"=5"}`)
	check(t, "words = 'keys'", `03:04 up "a b"`, `{"03:04":true,"up":true,"a b":true}`)
	check(t, "words = 'text'", `level=info cached`, `{"level":"info","unparsed":"cached"}`)
	check(t, "words = 'value'", `note msg=disk  is full a="x" y b= z`, `{"msg":"disk  is full","a":"x","b":"z","unparsed":"note y"}`)
	check(t, "exclude_keys = 'unparsed'", mixed, `{"port":"80"}`)
}

func TestOtherSeparators(t *testing.T) {
	check(t, "", `a = 1 b  =  "x: y" c = d = 4`, `{"a":"1","b":"x: y","c":"","d":"4"}`)
	check(t, "pair_separator = ','\nvalue_separator = ':'",
		`a: 1, first name : Ann Lee ,at: 03:04, q: "x, y" , e:,`, `{"a":"1","first name":"Ann Lee","at":"03:04","q":"x, y","e":""}`)
	for _, separator := range []string{":", ": "} {
		check(t, "value_separator = '"+separator+"'", `a: 1 b: at: 03:04 c: "d: e"`, `{"a":"1","b":"","at":"03:04","c":"d: e"}`)
	}
	check(t, "pair_separator = ' | '\nvalue_separator = ['=>', '=']", `a=>x|y | b= | c=1 2`, `{"a":"x|y","b":"","c":"1 2"}`)
	check(t, `pair_separator = '\t'`, "a=\tb=x y\tflag", `{"a":"","b":"x y","flag":true}`)
	check(t, "pair_separator = '\\n'\nvalue_separator = ':'", "Host: a\r\nX-Empty:\r\nAccept: b, c\r\n", `{"Host":"a","X-Empty":"","Accept":"b, c"}`)
	check(t, "pair_separator = ['[', ']']", `[a=x y] [b=2][c="]"]`, `{"a":"x y","b":"2","c":"]"}`)
	check(t, "pair_separator = '，'\nvalue_separator = '：'", `名：值！，b：2`, `{"名":"值！","b":"2"}`)
}

func TestQueryStrings(t *testing.T) {
	check(t, "pair_separator = '&'\nurl_decode = true",
		`?q=caf%C3%A9+au%20lait&&a%5B%5D=1&a%5B%5D=%26&p=100%&s="x"&debug`, `{"q":"café au lait","a[]":["1","&"],"p":"100%","s":"\"x\"","debug":true}`,
		`debug`, `{"debug":true}`)
}

func TestBrackets(t *testing.T) {
	check(t, "brackets = true",
		`to=<a@b.c>, ids=[[1 2] [3]] why=(no route) j={"a": "\n"} addr=[::1]:80 open=(x`,
		`{"to":"a@b.c","ids":"[1 2] [3]","why":"no route","j":"\"a\": \"\\n\"","addr":"[::1]:80","open":"(x"}`)
}

func TestKeysAreTrimmedChosenAndNamed(t *testing.T) {
	check(t, "trim_key = '[]'\ntrim_value = '<>,'\nlowercase_keys = true\nprefix = 'x_'\nconvert = { n = 'int' }\nexclude_keys = ['token']",
		`[TO]=<a@b>, N=5, Token=secret []=1`, `{"x_to":"a@b","x_n":5,"x_unparsed":"[]=1"}`)
	check(t, "include_keys = ['a', 'c']", `! a=1 b=2 c=3`, `{"a":"1","c":"3"}`)
}

func TestADotNestsOnlyIfAsked(t *testing.T) {
	const text = `http.method=GET [a][b]=1 http.status=200 end.=x`
	check(t, "", text, `{"http.method":"GET","[a][b]":"1","http.status":"200","end.":"x"}`)
	deep := strings.Repeat("a.", 100) + "a"
	check(t, "nest_keys = true\nconvert = { 'http.status' = 'int' }",
		text, `{"http":{"method":"GET","status":200},"[a][b]":"1","end.":"x"}`,
		deep+"=1", `{"`+deep+`":"1"}`)
}

func TestTypes(t *testing.T) {
	bt.Check(t, Interceptor, "convert = { n = 'integer', f = 'float', ok = 'bool' }\nfrom_field = 'm'\nto_field = 'm'",
		bt.Case{In: `{"m":"n=1 n= f=\"2\" ok=yes s=1"}`, Body: `{"m":{"n":[1,null],"f":2.0,"ok":true,"s":"1"}}`},
		bt.Case{In: `{"m":"n=many"}`, Fails: `the field "n" is not a valid int`})
}

func TestLongTexts(t *testing.T) {
	for _, unit := range []string{"a=[ ", `a=[\] `, `a=\" `, "a=( b=[ c=< ", `a="\" `, "a = "} {
		text := strings.Repeat(unit, field.MaxFields/4)
		out, reasons := bt.Run(t, bt.Step(t, Interceptor, "brackets = true"), agenttest.Event{Body: text})
		if len(out) != 1 || !json.Valid([]byte(out[0].Body)) {
			t.Errorf("%q: %q", unit, reasons)
		}
	}
	bt.Check(t, Interceptor, "", bt.Case{In: strings.Repeat("a=1 ", field.MaxFields+1), Fails: "more than 100000 fields"})
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "pair_separator = ''", "pair_separator", "it is empty")
	bt.Refuses(t, Interceptor, "value_separator = []", "value_separator", "it is empty")
	bt.Refuses(t, Interceptor, "value_separator = ' '", "separates the pairs too")
	bt.Refuses(t, Interceptor, "convert = { a = 'number' }", "use int, float")
}

func FuzzQuotedPairsComeBack(f *testing.F) {
	f.Add("k", `a "b" \ c`)
	step := bt.Step(f, Interceptor, "")
	f.Fuzz(func(t *testing.T, key, value string) {
		if key == "" || key == "z" || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return
		}
		out, reasons := bt.Run(t, step, agenttest.Event{Body: strconv.Quote(key) + "=" + strconv.Quote(value) + ` z="1"`})
		var got map[string]string
		if len(out) != 1 || json.Unmarshal([]byte(out[0].Body), &got) != nil || !maps.Equal(got, map[string]string{key: value, "z": "1"}) {
			t.Errorf("got %v, %q", out, reasons)
		}
	})
}

// FuzzNoLetterIsLost counts a letter that no escape or key of ours has. Only a repeated key can make it rarer.
func FuzzNoLetterIsLost(f *testing.F) {
	f.Add(`a=Z "b Z"='Z' Z =Z c = [Z], d: Z`, ",", ":")
	f.Fuzz(func(t *testing.T, text, pairSeparator, valueSeparator string) {
		for _, p := range []*parser{
			{Words: "auto"},
			{Words: "value", Brackets: true},
			{Words: "text", PairSeparator: []field.Separator{field.Separator(pairSeparator)}},
			{Words: "keys", ValueSeparator: []field.Separator{field.Separator(valueSeparator)}},
		} {
			if strings.Contains(pairSeparator+valueSeparator, "Z") || p.Check(pipeline.Env{}) != nil {
				continue
			}
			r := reader{parser: p, object: field.NewObject()}
			if err := r.read([]byte(text)); err != nil {
				t.Fatal(err)
			}
			got, _ := r.object.JSON()
			var fields map[string]any
			if err := json.Unmarshal(got, &fields); err != nil {
				t.Fatalf("%s: %v", got, err)
			}
			count := strings.Count(string(got), "Z")
			for key, value := range fields {
				if values, ok := value.([]any); ok {
					count += (len(values) - 1) * strings.Count(key, "Z")
				}
			}
			if count < strings.Count(text, "Z") {
				t.Fatalf("%+v: got %s", p, got)
			}
		}
	})
}

func BenchmarkLogfmt(b *testing.B) {
	bt.Benchmark(b, Interceptor, "", agenttest.Event{
		Body: `time=2026-01-02T03:04:05.678Z level=info msg="request done" method=GET path=/cart/items status=200 bytes=29457 took=12.5ms ip=192.0.2.1`,
	})
}

func TestAnEventWithNothingToParseIsNoFailure(t *testing.T) {
	bt.Check(t, Interceptor, "", bt.Case{In: " \t ", Dropped: true})
	bt.Check(t, Interceptor, "from_field = 'r'", bt.Case{In: `{"a":1}`}, bt.Case{In: "text", Fails: `output = "json"`})
	bt.Check(t, Interceptor, "from_header = 'r'", bt.Case{In: "text"})
}

func TestAWindowsPathKeepsItsBackslashes(t *testing.T) {
	check(t, "", `a="C:\new\table.txt" b="C:\\new\\table.txt"`, `{"a":"C:\\new\\table.txt","b":"C:\\new\\table.txt"}`)
	check(t, "escapes = false", `a="\\nas\new\" b="corp\tom"`, `{"a":"\\\\nas\\new\\","b":"corp\\tom"}`)
}
