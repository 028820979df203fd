package cases

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
)

func parse(file, text string) ([]Case, error) {
	// A multi-line string then means the same however the file was saved.
	s, err := scan(file, strings.ReplaceAll(text, "\r\n", "\n"))
	if err != nil {
		return nil, err
	}
	var top table
	if _, err := toml.Decode(s.text, &top.values); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, fmt.Errorf("%s: not valid TOML: %s", s.place(syntax.Position.Line), cmp.Or(syntax.Message, err.Error()))
	}
	if v := get[int64](&top, "version", "a number"); v != version && top.has("version") {
		top.reportKey("version", "this sluice reads version %d of the case format, not %d", version, v)
		return nil, fmt.Errorf("%s: %w", s.place(s.keyLine(-1, "version")), top.err)
	}
	shared := parseKeys(&top)
	tables := list[map[string]any](&top, "case", "a table under the header [[case]]")
	top.refuseUnknown()
	if top.err != nil {
		return nil, fmt.Errorf("%s: %w", s.place(s.keyLine(-1, top.badKey)), top.err)
	}

	var cases []Case
	for i, values := range tables {
		t := &table{values: values}
		c := parseCase(t)
		t.refuseUnknown()
		if t.err != nil {
			return nil, fmt.Errorf("%s: %w", s.place(s.keyLine(i, t.badKey)), t.err)
		}
		c.Name = cmp.Or(c.Name, fmt.Sprint("case ", i+1))
		c.Place = s.place(s.caseLine(i))
		c.Keys = harness.Merge(shared, c.Keys)
		cases = append(cases, c)
	}
	return cases, nil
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
		Name:     get[string](t, "name", "a string"),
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
		e, err := parseEvent(item, key == "in")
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
	bodies := 0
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
	if input {
		e.Tick = get[bool](t, "tick", "true")
	} else {
		e.Routes = list[string](t, "routes", "a list of channels' names")
		slices.Sort(e.Routes)
	}

	switch {
	case len(e.Headers) > pipeline.MaxHeaders:
		t.reportKey("", "an event can have at most %d headers", pipeline.MaxHeaders)
	case e.Tick && len(values) > 1:
		t.reportKey("", "a tick stands alone: { tick = true }")
	case bodies > 1 || bodies == 0 && input && !e.Tick:
		t.reportKey("", "give one of body, body_base64 and no_body = true")
	}
	t.refuseUnknown()
	return e, t.err
}
