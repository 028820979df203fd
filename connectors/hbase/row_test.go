package hbase

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// checked fills in what s leaves out.
func checked(t testing.TB, s *sink) *sink {
	t.Helper()
	if s.ZooKeeper == nil {
		s.ZooKeeper = []string{"127.0.0.1"}
	}
	s.ZnodeParent = "/hbase"
	s.User = "sluice"
	s.Table = "logs"
	s.ColumnFamily = "d"
	s.Mapping = cmp.Or(s.Mapping, mappingSimple)
	if err := s.Check(pipeline.Env{}); err != nil {
		t.Fatal(err)
	}
	return s
}

func parse(t testing.TB, text string) template.Template {
	parsed, err := template.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// describe returns an event's key and cells, or why it has none.
func describe(s *sink, e agenttest.Event) (key, cells string) {
	b := newBuilder(s)
	defer b.release()
	row, err := b.row(agenttest.Batch(e).At(0))
	if err != nil {
		return err.Error(), err.Error()
	}
	for _, cell := range row.Cells {
		cells += fmt.Sprintf("%s=%s;", cell.Name, cell.Value)
	}
	return string(row.Key), cells
}

func TestColumns(t *testing.T) {
	var wide strings.Builder
	for n := range maxColumns + 1 {
		fmt.Fprintf(&wide, `,"%d":1`, n)
	}
	fields := mapping{Mapping: mappingJSON}
	for _, c := range []struct {
		mapping    mapping
		body, want string
	}{
		{mapping{Columns: []string{"pCol"}, Headers: []string{"host", "absent"}}, "x", "host=web1;pCol=x;"},
		{mapping{Headers: []string{"*"}}, "", "host=web1;zone=eu;payload=;"},
		{mapping{Mapping: mappingRegex, Regex: `(?i)(?P<a>x)(-)(?P<b>y)?(?P<c>z*)`}, "X-", "a=X;c=;"},
		{mapping{Mapping: mappingRegex, Regex: `(a|ab)(.?)`, Columns: []string{"x", ""}}, "ab\n", "x=ab;"},
		{mapping{Mapping: mappingRegex, Regex: `(?P<a>a)|b`}, "ax", errMismatch.Error()},
		{mapping{Mapping: mappingRegex, Regex: `(?P<a>a)|b`}, "b", errNoColumns.Error()},
		{mapping{Mapping: mappingJSON, Columns: []string{"b"}}, `{"a":1,"b":2}`, "b=2;"},
		{fields, "\uFEFF { \"a\\n\" : \"\\\"\xff\" , \"b\": [1, 2], \"c\":true }\r\n", "a\n=\"\uFFFD;b=[1, 2];c=true;"},
		{fields, `{"n":-9223372036854775807,"f":1.10e2,"x":null}`, "n=-9223372036854775807;f=1.10e2;"},
		{fields, `{}`, errNoColumns.Error()},
		{fields, ``, errNotObject.Error()},
		{fields, `[1]`, errNotObject.Error()},
		{fields, `{"a":1} {}`, errTrailing.Error()},
		{fields, `{"a":1,"a":2}`, "the body's JSON repeats a field at byte 7"},
		{fields, `{"secret":1`, "the body's JSON is invalid, cut short or nested too deep at byte 11"},
		{fields, "{" + wide.String()[1:] + "}", errTooWide.Error()},
	} {
		e := agenttest.Event{Body: c.body, Headers: map[string]string{"host": "web1", "zone": "eu"}}
		if _, got := describe(checked(t, &sink{mapping: c.mapping}), e); got != c.want {
			t.Errorf("%.60q gives %.200q, want %q", c.body, got, c.want)
		}
	}
}

func TestKeys(t *testing.T) {
	var repeats strings.Builder
	for n := range 3000 {
		fmt.Fprintf(&repeats, `,"%d":1`, n)
	}
	byColumn := keying{RowKeyColumn: "id", RowPrefix: parse(t, "u")}
	for _, c := range []struct {
		keying keying
		event  agenttest.Event
		want   string
	}{
		{keying{}, agenttest.Event{Body: `{"a":1}`, ID: pipeline.ID{15: 1}}, "75dd93bb-00000000000000000000000000000001"},
		{keying{}, agenttest.Event{NoBody: true}, "has no body"},
		{keying{RowKey: parse(t, "%{u}/%Y")}, agenttest.Event{Body: `{"a":1}`, Headers: map[string]string{"u": "ann", "timestamp": "0"}}, "ann/1970"},
		{keying{RowPrefix: parse(t, "%{u}")}, agenttest.Event{Body: `{"a":1}`}, `row_prefix: the event has no header "u"`},
		{byColumn, agenttest.Event{Body: `{"a":1,"id":"7"}`}, "u7"},
		{byColumn, agenttest.Event{Body: `{"a":1,"id":null}`}, "missing or empty"},
		{byColumn, agenttest.Event{Body: `{"id":"` + strings.Repeat("k", 32767) + `","a":1}`}, "has 32768 bytes"},
		{byColumn, agenttest.Event{Body: `{"id":"` + strings.Repeat("k", 30000) + `"` + repeats.String() + `}`}, "counting its key in each cell"},
	} {
		if got, _ := describe(checked(t, &sink{mapping: mapping{Mapping: mappingJSON}, keying: c.keying}), c.event); !strings.Contains(got, c.want) {
			t.Errorf("%.60q gives %.200q, want %q", c.event.Body, got, c.want)
		}
	}
}

func FuzzFields(f *testing.F) {
	f.Add(`{"a":"\u00e9\n","b":[{"c":1}],"n":12345678901234567890,"x":null}`)
	s := checked(f, &sink{mapping: mapping{Mapping: mappingJSON}})
	f.Fuzz(func(t *testing.T, body string) {
		b := newBuilder(s)
		defer b.release()
		row, err := b.row(agenttest.Batch(agenttest.Event{Body: body}).At(0))
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(strings.TrimPrefix(body, "\uFEFF")), &fields); err != nil {
			t.Fatalf("took what is no JSON object: %v", err)
		}
		for _, cell := range row.Cells {
			raw := fields[string(cell.Name)]
			want := string(raw)
			_ = json.Unmarshal(raw, &want) // only a string changes it
			if string(cell.Value) != want {
				t.Errorf("column %q is %q, want %q", cell.Name, cell.Value, want)
			}
		}
	})
}

func BenchmarkRow(b *testing.B) {
	const body = `{"client":"192.0.2.10","method":"GET","path":"/checkout","status":503,"bytes":5120}`
	batch := pipeline.NewBatch()
	for range 1000 {
		batch.Add([]byte(body))
	}
	for _, m := range []mapping{{Mapping: mappingSimple}, {Mapping: mappingJSON}, {Mapping: mappingRegex, Regex: `(?P<a>[^,]*),(?P<b>.*)`}} {
		b.Run(m.Mapping, func(b *testing.B) {
			s := checked(b, &sink{mapping: m})
			b.ReportAllocs()
			for b.Loop() {
				builder := newBuilder(s)
				for e := range batch.All() {
					if _, err := builder.row(e); err != nil {
						b.Fatal(err)
					}
				}
				builder.release()
			}
		})
	}
}
