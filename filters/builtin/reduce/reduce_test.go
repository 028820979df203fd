package reduce

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/dedupe"
	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.StateDocs) }

const (
	second   = time.Second
	byMinute = "window = '1m'\ngroup_by = 'body.k'\n"
)

// description is the member of a row that describes it.
type description struct {
	Start, End time.Time
	Events     int
	ClosedBy   string `json:"closed_by"`
	Partial    bool
}

// brief shortens a row to its fields, its seconds after noon, its events and how it closed.
func brief(t *testing.T, body string) string {
	fields, rest, isRow := strings.Cut(body, `"reduce":`)
	if !isRow {
		return body
	}
	var d description
	if err := json.Unmarshal([]byte(strings.TrimSuffix(rest, "}")), &d); err != nil || !json.Valid([]byte(body)) {
		t.Fatal(body, err)
	}
	text := fmt.Sprintf("%s} %v-%v %d %s", strings.TrimSuffix(fields, ","), d.Start.Sub(bt.Noon).Seconds(), d.End.Sub(bt.Noon).Seconds(), d.Events, d.ClosedBy)
	if d.Partial {
		return text + " partial"
	}
	return text
}

func briefs(t *testing.T, k *bt.Keeper) (rows []string) {
	for _, body := range k.Bodies() {
		rows = append(rows, brief(t, body))
	}
	return rows
}

func wantRows(t *testing.T, k *bt.Keeper, want ...string) {
	t.Helper()
	if got := briefs(t, k); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s\nfailures %q", strings.Join(got, "\n"), strings.Join(want, "\n"), k.Failed)
	}
}

func TestARowHasItsGroupItsFieldsAndItsTime(t *testing.T) {
	k := bt.Keep(t, Interceptor, `
		window = "1m"
		group_by = ["body.app.name", "headers.topic"]
		fields = [{ set = "body.n", count = true }, { set = "headers.user", last = "body.user" }]`)
	e := bt.At(5*second, `{"app":{"name":"shop"},"user":"ann"}`)
	e.Headers["topic"] = "web"
	k.Send(e)
	k.CloseWindows()
	const want = `[{{"app":{"name":"shop"},"n":1,"reduce":{"start":"2020-01-01T12:00:00.000Z","end":"2020-01-01T12:01:00.000Z",` +
		`"events":1,"closed_by":"window"}} map[timestamp:1577880000000 topic:web user:ann]}]`
	if got := fmt.Sprintf("[{%s %v}]", k.Out[0].Body, k.Out[0].Headers); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOperations(t *testing.T) {
	for _, c := range []struct{ keys, values, want string }{
		{`sum = "body.v"`, `9223372036854775807 9223372036854775807 "1" "-" null`, `18446744073709551615`},
		{`sum = "body.v"`, `0.1 0.2 1e2 -0.3`, `100.0`},
		{`sum = "body.v"`, `null`, `0`},
		{`mean = "body.v"`, `1 2 null`, `1.5`},
		{`mean = "body.v"`, `2`, `2.0`},
		{`min = "body.v"`, `9007199254740993 9007199254740992 "9007199254740994"`, `9007199254740992`},
		{`max = "body.v"`, `9 "10" -11.5`, `10`},
		{`first = "body.v"`, `null "a" "b"`, `"a"`},
		{`last = "body.v"`, `"a" [1] null`, `[1]`},
		{`count = true, when = "body.v > 1"`, `1 2 3`, `2`},
		{`collect = "body.v"`, `1 null {"a":1} 1`, `[1,{"a":1},1]`},
		{`collect = "body.v"`, `null`, `[]`},
		{`unique = "body.v"`, `"b" "a" "\u0062" 1 "1"`, `["b","a",1,"1"]`},
		{`concat = "body.v"`, `"a\"" 1`, `"a\"\n1"`},
		{`concat = "body.v", separator = ""`, `"a" "b"`, `"ab"`},
		{`merge = "body.v"`, `{"a":{"x":1},"b":1,"n":null} {"a":{"y":2},"b":null,"c":[1]} {"c":[2]}`, `{"a":{"x":1,"y":2},"b":1,"n":null,"c":[2]}`},
	} {
		k := bt.Keep(t, Interceptor, `window = "1m"`+"\n"+`fields = [{ set = "body.v", `+c.keys+` }]`)
		values := strings.Fields(c.values)
		for i, value := range slices.Backward(values) {
			k.Send(bt.At(time.Duration(i)*second, `{"v":`+value+`}`))
		}
		k.CloseWindows()
		wantRows(t, k, fmt.Sprintf(`{"v":%s} 0-60 %d window`, c.want, len(values)))
	}
}

func TestAJoinPairsEventsInEitherOrder(t *testing.T) {
	k := bt.Keep(t, Interceptor, `
		group_by = "body.id"
		max_events = 2
		timeout = "10s"
		fields = [{ set = "body", merge = "body" }]`)
	k.Send(bt.At(2*second, `{"id":1,"http":{"status":200}}`), bt.At(0, `{"id":2,"http":{"path":"/b"}}`), bt.At(second, `{"id":1,"http":{"path":"/a"}}`))
	wantRows(t, k)
	k.Wait(time.Minute)
	wantRows(t, k, `{"id":1,"http":{"path":"/a","status":200}} 1-2 2 max_events`, `{"id":2,"http":{"path":"/b"}} 0-0 1 timeout`)
}

func TestWithNoTimesTheClockClosesGroups(t *testing.T) {
	k := bt.Keep(t, Interceptor, "gap = '10s'\nends_when = 'text == \"end\"'")
	k.Send(agenttest.Lines("a", "end", "b")...)
	k.Wait(second)
	wantRows(t, k, `{} 86400-86400 2 ends_when`)
	k.Wait(9 * second)
	wantRows(t, k, `{} 86400-86400 2 ends_when`, `{} 86400-86400 1 gap`)
}

func TestABadEventCostsOnlyItself(t *testing.T) {
	k := bt.Keep(t, Interceptor, byMinute+`max_bytes = "1KiB"
		fields = [{ set = "body.n", sum = "body.n" }, { set = "body", first = "body.o" }]`)
	for _, body := range []string{
		`{"k":1,"n":1}`, `{"k":1,"n":"many"}`, `{"k":1,"n":1e999}`, `{"k":1,"n":`, `{"k":1,"o":3}`,
		`{"k":1,"o":{"a":"` + strings.Repeat("x", 1024) + `"}}`, `{"n":7}`, `plain`, `{"k":1,"n":2}`,
	} {
		k.Send(bt.At(0, body))
	}
	k.CloseWindows()
	wantRows(t, k, `{"n":7}`, `plain`, `{"k":1,"n":3} 0-60 2 window`)
	want := []string{"field 1: sum: the value is not a number", "400 digits", "group_by: the body starts like JSON", "not a JSON object", "max_bytes"}
	if !slices.EqualFunc(k.Failed, want, strings.Contains) {
		t.Errorf("failures %q", k.Failed)
	}
}

func TestEventsCanGoOnToo(t *testing.T) {
	k := bt.Keep(t, Interceptor, byMinute+"keep_events = true")
	k.Send(bt.At(0, `{"k":1}`), bt.At(90*second, `{"k":2}`))
	wantRows(t, k, `{"k":1}`, `{"k":1} 0-60 1 window`, `{"k":2}`)
}

func TestAFullGroupGoesOnInAnotherRow(t *testing.T) {
	k := bt.Keep(t, Interceptor, "window = '1m'\nmax_bytes = '1KiB'\nfields = [{ set = 'body.v', collect = 'text' }]")
	long := strings.Repeat("x", 400)
	k.Send(bt.At(0, long), bt.At(0, long), bt.At(0, long), bt.At(60*second, "y"))
	k.CloseWindows()
	wantRows(t, k, `{"v":["`+long+`","`+long+`"]} 0-60 2 max_bytes partial`, `{"v":["`+long+`"]} 0-60 1 window partial`, `{"v":["y"]} 60-120 1 window`)
}

func TestEventsAfterTheirWindowGiveAPartialRow(t *testing.T) {
	for _, fields := range []string{"", "fields = [{ set = 'headers.all', collect = 'body.k' }]"} {
		k := bt.Keep(t, Interceptor, byMinute+fields)
		k.Send(bt.At(0, `{"k":1}`), bt.At(61*second, `{"k":1}`), bt.At(100*second, `{"k":1}`), bt.At(second, `{"k":1}`))
		if len(k.Failed) != 1 {
			t.Errorf("failures %q", k.Failed)
		}
		k.Replay(bt.At(second, `{"k":1}`))
		k.Wait(time.Hour)
		k.Send(bt.At(101*second, `{"k":1}`), bt.At(102*second, `{"k":1}`), bt.At(120*second, `{"k":1}`))
		k.CloseWindows()
		wantRows(t, k, `{"k":1} 0-60 1 window`, `{"k":1} 0-60 1 window partial`,
			`{"k":1} 60-120 2 window`, `{"k":1} 60-120 2 window partial`, `{"k":1} 120-180 1 window`)
	}
}

func TestTheGroupsOfAnOldConfigAreFinishedByItsRules(t *testing.T) {
	k := bt.Keep(t, Interceptor, byMinute+"fields = [{ set = 'body.total', sum = 'body.n' }]")
	k.Send(bt.At(0, `{"k":1,"n":5}`), bt.At(second, `{"k":1,"n":6}`))
	k.Restart(Interceptor, byMinute+"fields = [{ set = 'body.most', max = 'body.n' }]")
	k.Send(bt.At(2*second, `{"k":1,"n":3}`), bt.At(60*second, `{"k":1,"n":4}`))
	k.CloseWindows()
	got := slices.Sorted(slices.Values(briefs(t, k)))
	want := []string{`{"k":1,"most":3} 0-60 1 window partial`, `{"k":1,"most":4} 60-120 1 window`, `{"k":1,"total":11} 0-60 2 window partial`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnotherTypeMakesDeadLettersOfTheOpenGroups(t *testing.T) {
	k := bt.Keep(t, Interceptor, byMinute)
	k.Send(bt.At(0, `{"k":1}`))
	k.Restart(dedupe.Interceptor, "key = 'body.k'\nwithin = '1h'")
	k.Send(bt.At(time.Hour, `{"k":1}`))
	wantRows(t, k, `{"k":1}`)
	if len(k.Failed) != 1 || !strings.Contains(k.Failed[0], "another type of filter") {
		t.Errorf("failures %q", k.Failed)
	}
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "task_id = 'a'\nexpire_after_ms = 1", `did you mean "group_by"?`, `did you mean "gap"?`)
	bt.Refuses(t, Interceptor, "ends_when = 'body.last'", "set window, gap or timeout")
	for fields, want := range map[string]string{
		`{ set = "body.a" }`: "field 1: it has no operation",
		`{ set = "body.a", min = "body.a", max = "body.a" }`:  "both min and max",
		`{ set = "body.k.n", count = true }`:                  "overlaps",
		`{ set = "body.reduce.n", count = true }`:             "describes the row",
		`{ set = "body", count = true }`:                      "name a field",
		`{ set = "body.a", sum = "body.a", separator = "," }`: "only concat",
		`{ set = "body.a", sum = "body.a +" }`:                "field 1: sum: ",
	} {
		bt.Refuses(t, Interceptor, byMinute+"fields = ["+fields+"]", want)
	}
}

func FuzzStoredAndWrittenValues(f *testing.F) {
	f.Add([]byte("1.5e3"))
	f.Add(summary{first: 5, last: 9, events: 2, cells: []cell{{1, 6, []byte("7")}}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if number, _ := parseNumber(data); number != nil && !json.Valid(addNumbers(number, number)) {
			t.Errorf("%q gives %q", data, number)
		}
		if s, err := decodeSummary(data, 1); err == nil {
			if _, err := decodeSummary(s.encode(), 1); err != nil {
				t.Error(err)
			}
		}
	})
}

// BenchmarkRules sends 100,000 events of 100 groups, a millisecond apart.
func BenchmarkRules(b *testing.B) {
	var events []agenttest.Event
	for i := range 100_000 {
		events = append(events, bt.At(time.Duration(i)*time.Millisecond, fmt.Sprintf(`{"k":%d,"n":%d}`, i%100, i)))
	}
	for name, keys := range map[string]string{
		"sum":       byMinute + "fields = [{ set = 'body.n', sum = 'body.n' }]",
		"collect":   byMinute + "fields = [{ set = 'body.n', collect = 'body.n' }]",
		"one group": "window = '1h'\nfields = [{ set = 'body.n', unique = 'body.n' }]",
		"join":      "group_by = 'body.k'\nmax_events = 2\ntimeout = '1m'\nfields = [{ set = 'body', merge = 'body' }]",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				k := bt.Keep(b, Interceptor, keys)
				for batch := range slices.Chunk(events, 1000) {
					k.Send(batch...)
				}
				k.CloseWindows()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/event")
		})
	}
}
