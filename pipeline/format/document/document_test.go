package document_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// step is a filter that shares documents.
type step struct {
	document.Shared
	edit func(pipeline.Event, document.Field) error
}

func (s step) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		root, err := document.Of(e)
		if err != nil {
			e.Fail(err.Error())
		} else if err := s.edit(e, root); err != nil {
			return err
		}
	}
	return nil
}

func apply(b *pipeline.Batch, edit func(pipeline.Event, document.Field) error) (agenttest.Result, error) {
	return agenttest.Apply(context.Background(), step{edit: edit}, b)
}

// edited returns a body after an edit, or the error.
func edited(body string, edit func(document.Field) error) string {
	b := agenttest.Batch(agenttest.Event{Body: body})
	defer b.Release()
	result, err := apply(b, func(_ pipeline.Event, root document.Field) error { return edit(root) })
	switch {
	case err != nil:
		return err.Error()
	case len(result.Failures) > 0:
		return result.Failures[0].Reason
	}
	return string(b.At(0).Body())
}

func path(text string) document.Path {
	p, err := document.ParsePath(text)
	if err != nil {
		panic(err)
	}
	return p
}

func set(at, value string) func(document.Field) error {
	return func(root document.Field) error {
		_, err := root.Set(path(at), document.Value(value))
		return err
	}
}

func TestFind(t *testing.T) {
	const body = "\uFEFF" + ` {"a":{"x":1},"a":{"y":2},"\u0062":[0,{"c":"\n"}],"0":"zero","s":"[1]","n":null,"d.e":5}`
	for at, want := range map[string]string{
		"a": `{"y":2}`, "a.y": "2", "[a][y]": "2", "b.1.c": "\n", "0": "zero", `d\.e`: "5", "[d.e]": "5",
		"a.x": "", "b.2": "", "b.-1": "", "b.c": "", "s.0": "", "n": "",
	} {
		after := edited(body, func(root document.Field) error {
			if got := root.Find(path(at)).Value().Text(); string(got) != want || want == "" && got != nil {
				t.Errorf("%s is %q, want %q", at, got, want)
			}
			return nil
		})
		if after != body {
			t.Errorf("reading %s leaves %s", at, after)
		}
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ body, path, want string }{
		{`{ }`, "a", `{"a":7}`},
		{` { "a" : 1 , "b":1.10, "c":12345678901234567890} `, "a", ` { "a" : 7 , "b":1.10, "c":12345678901234567890} `},
		{`{"a":1}`, `b\.c.d`, `{"a":1,"b.c":{"d":7}}`},
		{`{"a":null}`, "a.b", `{"a":{"b":7}}`},
		{`{"a":"secret","b":1,"a":"secret"}`, "a", `{"b":1,"a":7}`},
		{`{"a":[1, 2]}`, "a.1", `{"a":[1, 7]}`},
		{`{"a":[1]}`, "a.3", `{"a":[1,null,null,7]}`},
		{`{"a":[1]}`, "a.-1", `{"a":[1,7]}`},
		{`{}`, "0.1", `{"0":[null,7]}`},
		{`{}`, `:"*`, `{":\"*":7}`},
		{`{"a":"text"}`, "a.b", "the body has no place for the field a.b"},
		{`{"a":[]}`, "a.b", "the body has no place for the field a.b"},
		{`{}`, "a.100001", "the body has no place for the field a.100001"},
		{`{"a":1} x`, "a", "the body is not valid JSON"},
		{``, "a", "the body is not valid JSON"},
	} {
		if got := edited(c.body, set(c.path, "7")); got != c.want {
			t.Errorf("%s in %s gives %s, want %s", c.path, c.body, got, c.want)
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ body, object, want string }{
		{`{"a":1}`, `{"b":{"c":2}}`, `{"a":1,"b":{"c":2}}`},
		{`{"a":{"b":1}}`, `{"a":{"c":2}}`, `{"a":{"b":1,"c":2}}`},
		{`{"host":{"name":"x"}}`, `{"host":"y"}`, `{"host":[{"name":"x"},"y"]}`},
		{`{"a":[1],"b":2,"c":null}`, `{"a":2,"b":2,"c":3}`, `{"a":[1,2],"b":2,"c":3}`},
		{`{}`, `{"a":{"x":1},"a":{"y":2}}`, `{"a":{"y":2}}`},
	} {
		got := edited(c.body, func(root document.Field) error {
			root.Merge(document.Value(c.object), document.KeepBoth)
			return nil
		})
		if got != c.want {
			t.Errorf("%s into %s gives %s, want %s", c.object, c.body, got, c.want)
		}
	}
}

func TestWideObjectsMerge(t *testing.T) {
	var members []string
	for i := range 200_000 {
		members = append(members, fmt.Sprintf(`"k%d":%[1]d`, i))
	}
	object := func(members []string) string { return "{" + strings.Join(members, ",") + "}" }
	got := edited(object(members[:120_000]), func(root document.Field) error {
		root.Merge(document.Value(object(members[80_000:])), document.KeepBoth)
		return nil
	})
	if got != object(members) {
		t.Errorf("got %.100s", got)
	}
}

func TestTooManyMembersFailOnlyAnEventWhoseFilterLooksAtThem(t *testing.T) {
	body := `{"a":[` + strings.Repeat("0,", document.MaxMembers) + `0]}`
	if got := edited(body, set("b", "1")); !strings.HasSuffix(got, `0],"b":1}`) {
		t.Errorf("got %.100s", got)
	}
	got := edited(body, func(root document.Field) error {
		root.Find(path("a.0"))
		return nil
	})
	if !strings.Contains(got, "more than 1000000 members") {
		t.Errorf("got %.100s", got)
	}
}

func TestAFailureUndoesOnlyItsOwnStep(t *testing.T) {
	b := agenttest.Batch(agenttest.Lines(`{"n":0}`, `{"n":1}`, `{"n":2}`)...)
	_, _ = apply(b, func(_ pipeline.Event, root document.Field) error { return set("first", "1")(root) })

	broken := errors.New("broken")
	_, err := apply(b, func(_ pipeline.Event, root document.Field) error {
		root.Remove(path("n"))
		return broken
	})
	if !errors.Is(err, broken) {
		t.Fatal(err)
	}
	result, _ := apply(b, func(e pipeline.Event, root document.Field) error {
		err := set("first", "2")(root)
		switch e.Index() {
		case 0:
			e.Fail("no")
		case 1:
			e.Restore()
		}
		return err
	})
	got := fmt.Sprint(string(result.Failures[0].Event.Body()), agenttest.Bodies(agenttest.EventsOf(b)))
	if want := `{"n":0,"first":1}[{"n":1,"first":1} {"n":2,"first":2}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTenStepsPrintOnce(t *testing.T) {
	b := agenttest.Batch(agenttest.Event{Body: `{"long":"` + strings.Repeat("x", 1<<20) + `"}`})
	var long []document.Value
	for i := range 10 {
		_, _ = apply(b, func(_ pipeline.Event, root document.Field) error {
			long = append(long, root.Member("long").Value())
			return set(fmt.Sprint("k", i), "1")(root)
		})
	}
	// The batch's bytes move once, as it grows. After that the text stays where it is.
	if &long[1][0] != &long[9][0] {
		t.Error("the body was printed between the steps")
	}
	if !strings.HasSuffix(string(b.At(0).Body()), `"k8":1,"k9":1}`) {
		t.Error("the edits are missing")
	}
}

const logLine = `{"timestamp":"2026-01-02T03:04:05.678Z","lvl":"info","app":"Checkout","status":404,"url":{"path":"/api/v1/orders/12345","query":"a=1&b=2"},` +
	`"user":{"id":1234567890123456789,"name":"Ada"},"cookie":"session=0123456789abcdef0123456789abcdef","message":"the order was not found in the primary store",` +
	`"host":"web-17.example.com","duration_ms":12.5,"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736"}`

func BenchmarkTwoReadsAndThreeEdits(b *testing.B) {
	status := path("status")
	url := path("url.path")
	level := path("log.level")
	app := path("app")
	lvl := path("lvl")
	cookie := path("cookie")
	for b.Loop() {
		batch := pipeline.NewBatch()
		for range 1000 {
			batch.Add([]byte(logLine))
		}
		_, _ = apply(batch, func(_ pipeline.Event, root document.Field) error {
			if root.Find(status).Exists() && root.Find(url).Exists() {
				_, _ = root.Set(level, root.Find(lvl).Value())
				root.Remove(lvl)
				_, _ = root.Set(app, document.Value(`"checkout"`))
				root.Remove(cookie)
			}
			return nil
		})
		batch.Size()
		batch.Release()
	}
}
