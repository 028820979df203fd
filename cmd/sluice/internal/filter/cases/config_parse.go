package cases

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// defaultNow is the present in a case that names none.
var defaultNow = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// ConfigCase is what goes into a source of a config, and what should come of it. docs/testing.md has its format.
type ConfigCase struct {
	Name string
	// Place is its file and line.
	Place string
	Setting

	in    []Event
	lines []string // nil if the case gives events
	file  string
	then  []Event // the actions that follow

	// out holds what each sink should write. The name "" stands for the only sink.
	out     map[string][]expectedRecord
	failed  []expectedFailure
	dropped *int64
	// droppedBy is nil when it is not checked.
	droppedBy map[string]int64
	// asserts says that the case has one of the keys above.
	asserts bool
}

// Setting is what a case runs in. The top of a file gives it for all the cases there.
type Setting struct {
	// Source is empty for the config's only source.
	Source string
	Now    time.Time
	// Env and SecretFiles are all the variables and secret files that the config sees.
	Env, SecretFiles map[string]string
}

// expectedFailure leaves unchecked the fields that are empty.
type expectedFailure struct{ by, reason string }

// LoadConfigCases returns the cases in files, or the first mistake with its place.
func LoadConfigCases(files []string) ([]ConfigCase, error) {
	return load(files, parseConfigCases)
}

func parseConfigCases(file, text string) ([]ConfigCase, error) {
	var shared Setting
	var cases []ConfigCase
	readTop := func(top *table) { shared = parseSetting(top, Setting{Now: defaultNow}) }
	err := parseFile(file, text, readTop, func(t *table, name, place string) {
		c := parseConfigCase(t, shared)
		c.Name = name
		c.Place = place
		cases = append(cases, c)
	})
	return cases, err
}

func parseSetting(t *table, outer Setting) Setting {
	return Setting{
		Source:      cmp.Or(get[string](t, "source", "a source's name"), outer.Source),
		Now:         readNow(t, outer.Now),
		Env:         merge(outer.Env, named[string](t, "env", `a table of strings, like { HMAC_KEY = "test" }`)),
		SecretFiles: merge(outer.SecretFiles, named[string](t, "secret_files", `a table of strings, like { "/run/secrets/key" = "test" }`)),
	}
}

// readNow returns the key now, or else outer.
func readNow(t *table, outer time.Time) time.Time {
	value := get[any](t, "now", "")
	if value == nil {
		return outer
	}
	now, err := parseNow(value)
	if err != nil {
		t.reportKey("now", "%w", err)
	}
	return now
}

func parseNow(value any) (time.Time, error) {
	at, isTime := value.(time.Time)
	if text, isText := value.(string); isText {
		parsed, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
		at = parsed
		isTime = err == nil
	}
	// The TOML library marks a date or time with no offset by the name of its zone.
	if !isTime || strings.HasSuffix(at.Location().String(), "-local") || at.Year() < 1971 || at.Year() > 2200 {
		return at, errors.New("now must be a time with its offset, in the years 1971 to 2200, like 2026-03-01T12:00:00Z")
	}
	return at, nil
}

func merge(outer, inner map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, outer)
	maps.Copy(merged, inner)
	return merged
}

func parseConfigCase(t *table, shared Setting) ConfigCase {
	c := ConfigCase{
		Setting: parseSetting(t, shared),
		in:      parseEvents(t, "in"),
		lines:   list[string](t, "lines", "a string, or a list of strings"),
		file:    get[string](t, "file", "a file's path"),
		then:    parseEvents(t, "then"),
		out:     parseOut(t),
		failed:  parseFailures(t),
	}
	const count = "a number of events, or a table like { drop_debug = 2 }"
	switch dropped := get[any](t, "dropped", count).(type) {
	case nil:
	case int64:
		c.dropped = &dropped
	default:
		c.droppedBy = named[int64](t, "dropped", count)
	}
	c.asserts = len(c.out) > 0 || t.has("failed") || t.has("dropped")

	switch {
	case slices.ContainsFunc(c.then, func(e Event) bool { return !e.IsAction() }):
		t.reportKey("then", `then takes only actions, like { advance = "1m" }; give events in lines or in`)
	case t.has("in") && t.has("lines"):
		t.reportKey("lines", "give either in or lines, and not both")
	case len(c.in)+len(c.lines) == 0:
		t.reportKey("in", `the case has no events; add in = ["a body"] or lines = ["a line"]`)
	case t.has("file") && !t.has("lines"):
		t.reportKey("file", "file says where lines stand; write lines instead of in, or give the events headers")
	}
	return c
}

func parseOut(t *table) map[string][]expectedRecord {
	out := map[string][]expectedRecord{}
	value := get[any](t, "out", "")
	bySink, ok := value.(map[string]any)
	if !ok && value != nil {
		bySink = map[string]any{"": value}
	}
	for _, sink := range sortedKeys(bySink) {
		title := strings.TrimSuffix("out."+sink, ".")
		out[sink] = nil
		for i, item := range list[any](&table{values: bySink}, sink, "") {
			record, err := parseRecord(item)
			if err != nil && t.err == nil {
				t.reportKey("out", "event %d of %s: %w", i+1, title, err)
				t.badInner = sink
			}
			out[sink] = append(out[sink], record)
		}
	}
	return out
}

func parseFailures(t *table) (failures []expectedFailure) {
	for i, item := range list[any](t, "failed", "") {
		values, isTable := item.(map[string]any)
		if !isTable {
			values = map[string]any{"reason": item}
		}
		inner := &table{values: values}
		failures = append(failures, expectedFailure{
			by:     get[string](inner, "by", "a component's name"),
			reason: get[string](inner, "reason", "a string, with a part of the dead letter's reason"),
		})
		inner.refuseUnknown()
		if inner.err != nil {
			t.reportKey("failed", "item %d of failed: %w", i+1, inner.err)
		}
	}
	return failures
}

func (f expectedFailure) String() string {
	if f.by == "" {
		return quote(f.reason)
	}
	if f.reason == "" {
		return fmt.Sprintf("{ by = %s }", quote(f.by))
	}
	return fmt.Sprintf("{ by = %s, reason = %s }", quote(f.by), quote(f.reason))
}
