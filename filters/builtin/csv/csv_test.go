package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.ParserDocs) }

func TestColumnsAreNumberedByDefault(t *testing.T) {
	bt.Check(t, Interceptor, "",
		bt.Case{In: "\uFEFF1,\"Doe, \"\"J\"\"\nx\",caf\xe9,\r\n", Body: "{\"column1\":\"1\",\"column2\":\"Doe, \\\"J\\\"\\nx\",\"column3\":\"caf\uFFFD\",\"column4\":\"\"}"},
		bt.Case{In: "10.0.0.1,200,15 ms; cached", Body: `{"column1":"10.0.0.1","column2":"200","column3":"15 ms; cached"}`},
		bt.Case{In: "a,b;c", Body: `{"column1":"a","column2":"b;c"}`},
		bt.Case{In: `1,"open`, Fails: `set format = "csv" on the source`},
		bt.Case{In: `"a"b`, Fails: "text follows the closing quote"},
		bt.Case{In: strings.Repeat(",", csvscan.MaxCells), Fails: "more than 65536 values"})
}

func TestRaggedRowsLoseNothing(t *testing.T) {
	bt.Check(t, Interceptor, "columns = ['a', '', 'c']\nconvert = { column5 = 'int' }",
		bt.Case{In: "1", Body: `{"a":"1"}`},
		bt.Case{In: "1,2,,", Body: `{"a":"1","column2":"2","c":""}`},
		bt.Case{In: "1,2,3,,5,", Body: `{"a":"1","column2":"2","c":"3","column4":"","column5":5}`})
}

func TestColumnsNestAndHaveTypes(t *testing.T) {
	bt.Check(t, Interceptor, "columns = ['No.', 'user.name', 'Price (incl. tax)', '[user][new]']\n"+
		"convert = { 'No.' = 'int', 'Price (incl. tax)' = 'float', 'user.new' = 'bool' }",
		bt.Case{In: "7,Ann, 2.50,TRUE", Body: `{"No.":7,"user":{"name":"Ann","new":true},"Price (incl. tax)":2.5}`},
		bt.Case{In: "7,,,", Body: `{"No.":7,"user":{"name":"","new":null},"Price (incl. tax)":null}`},
		bt.Case{In: `7,Ann,"2,50"`, Fails: `"Price (incl. tax)" is not a valid float`})
}

func TestAHeaderRowIsSkippedOnlyIfAsked(t *testing.T) {
	bt.Check(t, Interceptor, "columns = 'id, first_name'\nskip_header = true",
		bt.Case{In: "sep=,", Dropped: true},
		bt.Case{In: "\uFEFF\"ID\",First Name\r", Dropped: true},
		bt.Case{In: "First Name,ID", Fails: "this header row differs from columns"},
		bt.Case{In: "id,first", Body: `{"id":"id","first_name":"first"}`},
		bt.Case{In: "id", Body: `{"id":"id"}`})
	bt.Check(t, Interceptor, "columns = ['id']", bt.Case{In: "id", Body: `{"id":"id"}`})
}

func TestEmptyRowsAndColumns(t *testing.T) {
	bt.Check(t, Interceptor, "skip_empty_columns = true",
		bt.Case{In: "", Dropped: true}, bt.Case{In: " ,,", Dropped: true}, bt.Case{In: ",2,", Body: `{"column2":"2"}`})
	bt.Check(t, Interceptor, "skip_empty_rows = false", bt.Case{In: "", Body: `{"column1":""}`})
	bt.Check(t, Interceptor, "from_field = 'm'", bt.Case{In: `{"m":""}`, Body: `{"m":"","column1":""}`})
}

func TestARowWithAnotherSeparatorFailsWithTheFix(t *testing.T) {
	const keys = "columns = ['a', 'b', 'c']\n"
	bt.Check(t, Interceptor, keys,
		bt.Case{In: "x\ty, z\t3", Fails: `set separator = "\t"`},
		bt.Case{In: `"x";"y";"z"`, Fails: `set separator = ";"`},
		bt.Case{In: "0,5;1,5;2,5", Fails: `set separator = ";"`},
		bt.Case{In: `x, "y, z", 3`, Body: `{"a":"x","b":"y, z","c":"3"}`},
		bt.Case{In: `x,"y,z", 3`, Body: `{"a":"x","b":"y,z","c":"3"}`},
		bt.Case{In: "x, y,z", Body: `{"a":"x","b":" y","c":"z"}`},
		bt.Case{In: "x|y|z", Fails: `set separator = "|"`},
		bt.Case{In: "x,y,(1; 2; 3)", Body: `{"a":"x","b":"y","c":"(1; 2; 3)"}`},
		bt.Case{In: `"x;y;z"`, Body: `{"a":"x;y;z"}`})
	bt.Check(t, Interceptor, keys+"separator = ','", bt.Case{In: "x;y;z", Body: `{"a":"x;y;z"}`})
	bt.Check(t, Interceptor, "columns = ['a']", bt.Case{In: "x;y", Body: `{"a":"x;y"}`})
}

func TestDialects(t *testing.T) {
	bt.Check(t, Interceptor, "separator = '\\t'\nquote = ''", bt.Case{In: "\"x\t y", Body: `{"column1":"\"x","column2":" y"}`})
	bt.Check(t, Interceptor, "separator = '||'\nquote = \"'\"\ntrim = true", bt.Case{In: " x ||' y||z'", Body: `{"column1":"x","column2":" y||z"}`})
}

func TestMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		"quote = '«'":                                    "not one ASCII character",
		`separator = '"'`:                                "in the separator too",
		"columns = 'a;b'":                                `set separator = ";"`,
		"skip_header = true":                             "so set those",
		"columns = ['a', '[a]']":                         "is there twice",
		"columns = ['a', 'a.b']":                         "both a value and the object",
		"convert = { id = 'int' }":                       `no column is called "id"`,
		"columns = ['a']\nconvert = { column1 = 'int' }": "no column is called",
	} {
		bt.Refuses(t, Interceptor, keys, want)
	}
}

func FuzzWrittenRecordsComeBack(f *testing.F) {
	f.Add("a;b", `"x", y`, "1\n2")
	step := bt.Step(f, Interceptor, "columns = ['a', 'b', 'c', 'end']")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		if !utf8.ValidString(a+"."+b+"."+c) || strings.HasPrefix(a, "\uFEFF") {
			return
		}
		var record bytes.Buffer
		if err := stdcsv.NewWriter(&record).WriteAll([][]string{{a, b, c, "."}}); err != nil {
			t.Fatal(err)
		}
		out, reasons := bt.Run(t, step, agenttest.Event{Body: record.String()})
		var got map[string]string
		if len(out) != 1 || json.Unmarshal([]byte(out[0].Body), &got) != nil || !maps.Equal(got, map[string]string{"a": a, "b": b, "c": c, "end": "."}) {
			t.Errorf("got %v, %q", out, reasons)
		}
	})
}

func BenchmarkRecord(b *testing.B) {
	bt.Benchmark(b, Interceptor, "columns = 'id,time,name,city,total,note'\nconvert = { id = 'int', total = 'float' }",
		agenttest.Event{Body: `1042,2026-01-02T03:04:05Z,"Doe, J.",Lisbon,129.95,leave at the door`})
}

func TestAnEventWithNothingToParseIsNoFailure(t *testing.T) {
	bt.Check(t, Interceptor, "", bt.Case{In: " \t ", Dropped: true})
	bt.Check(t, Interceptor, "from_field = 'r'", bt.Case{In: `{"a":1}`}, bt.Case{In: "text", Fails: `output = "json"`})
	bt.Check(t, Interceptor, "from_header = 'r'", bt.Case{In: "text"})
}
