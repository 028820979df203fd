//go:build integration

package hbase

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"github.com/sluice-stream/sluice/pipeline"
	agentadmin "github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func keyed(key, body string) agenttest.Event {
	return agenttest.Event{Body: body, Headers: map[string]string{"key": key}}
}

func TestMappings(t *testing.T) {
	for table, c := range map[string]struct {
		keys   string
		events []agenttest.Event
		want   rows
	}{
		"simple": {
			`row_prefix = "p/"` + "\n" + `row_key = "%{key}"`,
			[]agenttest.Event{keyed("a", "\x00\xff\n"), keyed("\xfe,\x00", "")},
			rows{"p/a": {"payload": "\x00\xff\n"}, "p/\xfe,\x00": {"payload": ""}},
		},
		"regex": {
			"mapping = 'regex'\nregex = '(\\w+) (\\w+) (.*)'\ncolumns = ['ROW_KEY', 'level', 'text']\nrow_key_column = 'ROW_KEY'\nheaders = ['*']",
			[]agenttest.Event{{Body: "r1 WARN two\nlines", Headers: map[string]string{"host": "web1", "level": "loses to the body"}}},
			rows{"r1": {"level": "WARN", "text": "two\nlines", "host": "web1"}},
		},
		"json": {
			"mapping = 'json'\nrow_key_column = 'id'",
			agenttest.Lines(`{"id":9007199254740993,"n":18446744073709551615,"s":"caf\u00e9","no":null,"o":{"a":[1]},"":""}`),
			rows{"9007199254740993": {"n": "18446744073709551615", "s": "café", "o": `{"a":[1]}`, "": ""}},
		},
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			create(t, table, "d")
			a := start(t, table, c.keys)
			a.Feed("in", c.events...)
			a.settled(len(c.events), 0)
			expect(t, table, c.want)
		})
	}
}

// numbered returns events with consecutive ids, as a file or partition has.
func numbered(from, to int) (events []agenttest.Event) {
	for n := from; n < to; n++ {
		events = append(events, agenttest.Event{Body: strconv.Itoa(n), ID: pipeline.DeriveID("origin").At(int64(n))})
	}
	return events
}

// expectNumbered checks that the table holds each of numbered(0, n) once, under its id.
func expectNumbered(t *testing.T, table string, n int) rows {
	t.Helper()
	got := scan(t, table)
	bodies := map[string]string{}
	for key, cells := range got {
		_, id, _ := strings.Cut(key, "-")
		bodies[id] = cells["payload"]
	}
	for _, e := range numbered(0, n) {
		if bodies[e.ID.String()] != e.Body {
			t.Fatalf("event %s was stored as %q", e.Body, bodies[e.ID.String()])
		}
	}
	if len(got) != n {
		t.Fatalf("the table has %d rows, want %d", len(got), n)
	}
	return got
}

func TestIDsSpreadAndARedeliveryAddsNothing(t *testing.T) {
	t.Parallel()
	const n = 4000
	splits := []string{"4", "8", "c"}
	create(t, "ids", "d", splits...)
	a := start(t, "default:ids", "")
	a.Feed("in", slices.Concat(numbered(0, n), numbered(0, n))...)
	a.settled(2*n, 0)

	var perRegion [4]int
	for key := range maps.Keys(expectNumbered(t, "ids", n)) {
		i, _ := slices.BinarySearch(splits, key)
		perRegion[i]++
	}
	if slices.Min(perRegion[:]) < n/5 {
		t.Errorf("the regions hold %v rows", perRegion)
	}
}

func TestARedeliveryAddsARowOnlyIfItsKeyHoldsTheTimeOfWriting(t *testing.T) {
	t.Parallel()
	for table, c := range map[string]struct {
		keys string
		rows int
	}{
		"undated":  {"row_prefix = '%t-'", 2},
		"prefixed": {"row_prefix = '%{key}-'", 1},
		"named":    {"row_key = '%{key}'", 1},
	} {
		create(t, table, "d")
		a := start(t, table, c.keys)
		event := keyed("k", "body")
		event.ID = pipeline.DeriveID(table)
		for n := range 2 {
			a.Feed("in", event)
			a.settled(n+1, 0)
			now := time.Now().UnixMilli()
			agenttest.Eventually(t, "the clock moves on", func() bool { return time.Now().UnixMilli() > now })
		}
		if got := scan(t, table); len(got) != c.rows {
			t.Errorf("with %s the table holds %v", c.keys, got)
		}
	}
}

func TestChangesToARowKeepTheirOrder(t *testing.T) {
	t.Parallel()
	create(t, "order", "d", "row3")
	a := start(t, "order", "mapping = 'json'\nrow_key = '%{key}'")
	var events []agenttest.Event
	want := rows{}
	for n := range 7000 {
		key := fmt.Sprint("row", n%7)
		column := fmt.Sprint("c", n/50)
		events = append(events, keyed(key, fmt.Sprintf(`{"last":%d,%q:%d}`, n, column, n)))
		if want[key] == nil {
			want[key] = map[string]string{}
		}
		want[key]["last"] = strconv.Itoa(n)
		want[key][column] = strconv.Itoa(n)
	}
	a.Feed("in", events...)
	a.settled(len(events), 0)
	expect(t, "order", want)
}

func TestBadRowsAreSetAside(t *testing.T) {
	t.Parallel()
	create(t, "bad", "d", "m")
	a := start(t, "bad", "mapping = 'regex'\nregex = '=(?P<v>.*)'\nrow_key = '%{key}'")
	longest := strings.Repeat("z", 32767)
	a.Feed("in",
		keyed("a", "=1"),
		keyed("b", "secret"),
		keyed("", "=secret"),
		agenttest.Event{Body: "=secret"},
		keyed(longest+"z", "=secret"),
		keyed(longest, "=2"),
		keyed("secret", "="+strings.Repeat("x", maxCell)),
		keyed("y", "=3"),
	)
	a.settled(3, 5)
	must(t, a.Stop())
	expect(t, "bad", rows{"a": {"v": "1"}, longest: {"v": "2"}, "y": {"v": "3"}})

	var reasons string
	for _, letter := range a.DeadLetters() {
		reasons += letter.Reason + "\n"
	}
	for _, want := range []string{"does not match", "is empty", `no header "key"`, "32768 bytes", "over the 100000 bytes"} {
		if !strings.Contains(reasons, want) {
			t.Errorf("no dead letter says %q:\n%s", want, reasons)
		}
	}
	if said := reasons + a.Log(); strings.Contains(said, "secret") {
		t.Errorf("an event's content was quoted:\n%s", said)
	}
}

func TestALargeCellSparesItsNeighbours(t *testing.T) {
	t.Parallel()
	create(t, "large", "d", "m")
	a := start(t, "large", "row_key = '%{key}'")
	a.Feed("in", keyed("a", "1"), keyed("b", strings.Repeat("x", maxCell)), keyed("z", "2"), keyed("c", "3"), keyed("b", "4"))
	a.settled(4, 1)
	expect(t, "large", rows{"a": {"payload": "1"}, "z": {"payload": "2"}, "c": {"payload": "3"}, "b": {"payload": "4"}})
}

func TestARequestOverTheServersLimitIsSplit(t *testing.T) {
	t.Parallel()
	create(t, "split", "d")
	a := start(t, "split", "mapping = 'json'\nrow_key = '%{key}'")
	value := strings.Repeat("x", maxCell/2)
	var events []agenttest.Event
	var fields []string
	want := rows{}
	for n := range 2 * maxRequest / len(value) {
		key := strconv.Itoa(n)
		events = append(events, keyed(key, fmt.Sprintf(`{"v":%q}`, value)))
		want[key] = map[string]string{"v": value}
		fields = append(fields, fmt.Sprintf("%q:%q", key, value))
	}
	a.Feed("in", append(events, keyed("too large alone", "{"+strings.Join(fields, ",")+"}"))...)
	a.settled(len(want), 1)
	expect(t, "split", want)
}

func TestAReplayedChangeNeverCoversANewerOne(t *testing.T) {
	t.Parallel()
	create(t, "replayed", "d")
	a := start(t, "replayed", "row_key = '%{key}'\nmapping = 'json'\nheaders = ['*']")
	a.Feed("in", keyed("changed", "old"), keyed("deleted", "old"), keyed("untouched", "old"))
	a.settled(0, 3)
	now := time.Now().UnixMilli()
	agenttest.Eventually(t, "the clock moves on", func() bool { return time.Now().UnixMilli() > now })
	a.Feed("in", keyed("changed", `{"payload":"new"}`), keyed("deleted", `{"payload":"new"}`))
	a.settled(2, 3)
	client := gohbase.NewClient(server.ZooKeeper)
	defer client.Close()
	deletion, err := hrpc.NewDelStr(patient(t), "replayed", "deleted", nil)
	must(t, err)
	_, err = client.Delete(deletion)
	must(t, err)

	_, err = a.Edit(config("replayed", "row_key = '%{key}'\nheaders = ['*']"))
	must(t, err)
	stored, err := agentadmin.LoadStorage(a.File, a.Options)
	must(t, err)
	_, err = stored.Replay(t.Context(), agentadmin.Replay{})
	must(t, err)
	expect(t, "replayed", rows{"changed": {"key": "changed", "payload": "new"}, "untouched": {"key": "untouched", "payload": "old"}})
}
