package cases

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
)

func parse(file, text string) ([]Case, error) {
	var shared harness.Keys
	var now time.Time
	var cases []Case
	readTop := func(top *table) {
		shared = parseKeys(top)
		now = readNow(top, time.Time{})
	}
	err := parseFile(file, text, readTop, func(t *table, name, place string) {
		c := parseCase(t)
		c.Now = readNow(t, now)
		c.Name = name
		c.Place = place
		c.Keys = harness.Merge(shared, c.Keys)
		cases = append(cases, c)
	})
	if err != nil {
		return nil, err
	}
	return cases, nil
}

// parseFile reads what all case files have in common, and returns the first mistake with its place.
func parseFile(file, text string, readTop func(*table), readCase func(t *table, name, place string)) error {
	// A multi-line string then means the same however the file was saved.
	s, err := scan(file, strings.ReplaceAll(text, "\r\n", "\n"))
	if err != nil {
		return err
	}
	var top table
	if _, err := toml.Decode(s.text, &top.values); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return fmt.Errorf("%s: not valid TOML: %s", s.place(syntax.Position.Line), cmp.Or(syntax.Message, err.Error()))
	}
	if v := get[int64](&top, "version", "a number"); v != version && top.has("version") {
		top.reportKey("version", "this sluice reads version %d of the case format, not %d", version, v)
		return fmt.Errorf("%s: %w", s.place(s.keyLine(-1, "version")), top.err)
	}
	readTop(&top)
	tables := list[map[string]any](&top, "case", "a table under the header [[case]]")
	top.refuseUnknown()
	if top.err != nil {
		return fmt.Errorf("%s: %w", s.place(s.keyLine(-1, top.badKey)), top.err)
	}

	for i, values := range tables {
		t := &table{values: values}
		name := cmp.Or(get[string](t, "name", "a string"), fmt.Sprint("case ", i+1))
		readCase(t, name, s.place(s.caseLine(i)))
		t.refuseUnknown()
		if t.err != nil {
			return fmt.Errorf("%s: %w", s.place(s.keyLine(i, t.badKey, t.badInner)), t.err)
		}
	}
	return nil
}

// parseKeys reads the filter's configuration, in which params is short for wasm.params.
func parseKeys(t *table) harness.Keys {
	keys := get[map[string]any](t, "wasm", `a table, like { timeout = "5s" }`)
	if params := get[map[string]any](t, "params", `a table, like { name = "value" }`); params != nil {
		return harness.Merge(keys, harness.Keys{"params": params})
	}
	return keys
}

func parseCase(t *table) Case {
	c := Case{
		Keys:     parseKeys(t),
		In:       parseEvents(t, "in"),
		Out:      parseEvents(t, "out"),
		Failed:   list[string](t, "failed", "a list of strings, with a part of each failure's reason"),
		Counters: named[int64](t, "counters", "a table of whole numbers, like { seen = 2 }"),
		Refused:  get[string](t, "refused", "a string, with a part of the filter's message"),
	}
	dropped := get[int64](t, "dropped", "a number of events")
	if t.has("dropped") {
		c.Dropped = &dropped
	}
	switch {
	case c.Refused != "" && slices.ContainsFunc([]string{"in", "out", "failed", "dropped", "counters"}, t.has):
		t.reportKey("refused", "a filter that is refused gets no events; give them a case of their own")
	case c.Refused == "" && len(c.In) == 0:
		t.reportKey("in", `the case has no events; add in = ["a body"]`)
	}
	return c
}

func parseEvents(t *table, key string) []Event {
	var events []Event
	for i, item := range list[any](t, key, "a list of events") {
		e, err := parseEvent(item, key != "out")
		if err != nil {
			t.reportKey(key, "event %d of %s: %w", i+1, key, err)
		}
		events = append(events, e)
	}
	return events
}

func parseEvent(item any, input bool) (e Event, err error) {
	if body, ok := item.(string); ok {
		return Event{Body: &body}, nil
	}
	values, ok := item.(map[string]any)
	if !ok {
		return e, errors.New(`write a body in quotes, or a table like { body = "text" }`)
	}
	t := &table{values: values}
	bodies := parseContent(t, &e)
	if input {
		e.Action = parseAction(t)
	} else {
		e.Routes = list[string](t, "routes", "a list of channels' names")
		slices.Sort(e.Routes)
	}

	switch {
	case len(e.Headers) > pipeline.MaxHeaders:
		t.reportKey("", "an event can have at most %d headers", pipeline.MaxHeaders)
	case e.IsAction() && len(values) > 1:
		t.reportKey("", "%s stands alone: { %s }", e.name(), e.field())
	case bodies > 1 || bodies == 0 && input && !e.IsAction():
		t.reportKey("", "give one of body, body_base64 and no_body = true")
	}
	t.refuseUnknown()
	return e, t.err
}

// parseContent reads an event's body and headers, and returns in how many ways the body is given.
func parseContent(t *table, e *Event) (bodies int) {
	body := get[string](t, "body", "a string")
	if t.has("body") {
		e.Body = &body
		bodies++
	}
	encoded := get[string](t, "body_base64", "a string")
	if t.has("body_base64") {
		body, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			t.reportKey("", "body_base64: %w", err)
		}
		e.Body = new(string(body))
		bodies++
	}
	e.NoBody = get[bool](t, "no_body", "true")
	if e.NoBody {
		bodies++
	}
	e.Headers = named[string](t, "headers", `a table of strings, like { port = "80", "a.b" = "c" }`)
	return bodies
}
