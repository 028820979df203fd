package cases

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// expectedRecord is what a case says of one record that a sink writes. What it leaves out is not checked.
type expectedRecord struct {
	// Event has the body, and some of the headers.
	Event
	address map[string]string
	// fields are some of those of a JSON body.
	fields          map[string]any
	absent          []expression.Place
	contains, lacks []string
}

func parseRecord(item any) (r expectedRecord, err error) {
	if body, ok := item.(string); ok {
		r.Body = &body
		return r, nil
	}
	values, ok := item.(map[string]any)
	if !ok {
		return r, errors.New(`write a body in quotes, or a table like { fields = { status = 200 } }`)
	}
	t := &table{values: values}
	if parseContent(t, &r.Event) > 1 {
		t.reportKey("", "give one of body, body_base64 and no_body = true")
	}
	r.fields = parseFields(t)
	r.contains = list[string](t, "contains", "a string, or a list of strings")
	r.lacks = list[string](t, "lacks", "a string, or a list of strings")
	for _, text := range list[string](t, "absent", `a list like ["body.password", "headers.user"]`) {
		place, err := expression.ParsePlace(text)
		if err != nil {
			t.reportKey("", "absent: %w", err)
		} else if strings.Contains(text, "*") {
			t.reportKey("", "absent takes no wildcards; name each field, or use lacks")
		}
		r.absent = append(r.absent, place)
	}
	r.address = parseAddress(t)
	refuseEmpty(t, r)
	t.refuseUnknown()
	return r, t.err
}

func parseAddress(t *table) map[string]string {
	address := map[string]string{}
	for _, key := range preview.AddressKeys {
		switch value := get[any](t, key, "").(type) {
		case nil:
		case string, int64:
			address[key] = fmt.Sprint(value)
		default:
			t.reportKey("", "%s must be a string", key)
		}
	}
	return address
}

// refuseEmpty finds the keys that seem to check something, and would accept anything.
func refuseEmpty(t *table, r expectedRecord) {
	refuse := func(key string, empty bool) {
		if t.has(key) && empty {
			t.reportKey("", "%s is empty, and so checks nothing; fill it, or remove it", key)
		}
	}
	refuse("headers", len(r.Headers) == 0)
	refuse("fields", len(r.fields) == 0)
	refuse("absent", len(r.absent) == 0)
	refuse("contains", len(r.contains) == 0 || slices.Contains(r.contains, ""))
	refuse("lacks", len(r.lacks) == 0 || slices.Contains(r.lacks, ""))
}

func (r expectedRecord) accepts(got preview.Record) bool { return r.mismatch(got) == "" }

// mismatch names the first way in which got differs from r, if there is one.
func (r expectedRecord) mismatch(got preview.Record) string {
	for _, key := range sortedKeys(r.address) {
		if why := compareText(key, r.address[key], got.Address, key); why != "" {
			return why
		}
	}
	if got.Headers == nil && (r.Headers != nil || slices.ContainsFunc(r.absent, expression.Place.IsHeader)) {
		return "this sink writes no headers beside the body"
	}
	for _, name := range sortedKeys(r.Headers) {
		if why := compareText("the header "+name, r.Headers[name], got.Headers, name); why != "" {
			return why
		}
	}
	if body := (Event{Body: r.Body, NoBody: r.NoBody}); !body.accepts(contentOf(got)) {
		return "the body differs"
	}
	for _, part := range r.contains {
		if !strings.Contains(string(got.Body), part) {
			return "the body does not contain " + quote(part)
		}
	}
	for _, part := range r.lacks {
		if holds(got, part) {
			return "it holds " + quote(part)
		}
	}
	return r.fieldMismatch(got)
}

func compareText(what, want string, in map[string]string, key string) string {
	switch got, found := in[key]; {
	case !found:
		return what + " is missing"
	case got != want:
		return fmt.Sprintf("%s is %s, not %s", what, quote(got), quote(want))
	}
	return ""
}

func (r expectedRecord) fieldMismatch(got preview.Record) string {
	body, isJSON := decodeJSON(got.Body)
	isField := func(p expression.Place) bool { return !p.IsHeader() && !p.IsBody() }
	if !isJSON && (r.fields != nil || slices.ContainsFunc(r.absent, isField)) {
		return "the body is not JSON"
	}
	for _, place := range r.absent {
		_, hasHeader := got.Headers[place.Header]
		names := place.Path.Names()
		switch {
		case place.IsHeader() && hasHeader, place.IsBody() && got.Body != nil, isField(place) && hasField(got.Body, strings.Join(names, ".")):
			return place.String() + " is there"
		case isField(place) && hasFieldInBrokenJSON(body, names):
			return place.String() + " is there, in a string that holds broken JSON"
		}
	}
	if r.fields == nil {
		return ""
	}
	return compareJSON("body", r.fields, body)
}

// holds reports whether text is anywhere in a record, also behind the escapes of a JSON body.
func holds(r preview.Record, text string) bool {
	body, _ := decodeJSON(r.Body)
	texts := appendStrings([]string{string(r.Body)}, body)
	for name, value := range r.Headers {
		texts = append(texts, name, value)
	}
	for _, value := range r.Address {
		texts = append(texts, value)
	}
	return slices.ContainsFunc(texts, func(part string) bool { return strings.Contains(part, text) })
}

func contentOf(r preview.Record) Event {
	e := Event{NoBody: r.Body == nil}
	if !e.NoBody {
		e.Body = new(string(r.Body))
	}
	if len(r.Headers) > 0 {
		e.Headers = r.Headers
	}
	return e
}

// showRecord writes a record as a case file would.
func showRecord(r preview.Record) string {
	return expectedRecord{Event: contentOf(r), address: r.Address}.String()
}

func (r expectedRecord) String() string {
	var before, after []string
	for _, key := range preview.AddressKeys {
		if value, ok := r.address[key]; ok {
			before = append(before, key+" = "+quote(value))
		}
	}
	if r.fields != nil {

		after = append(after, "fields = "+quote(showJSON(r.fields)))
	}
	var absent []string
	for _, place := range r.absent {
		absent = append(absent, place.String())
	}
	after = slices.Concat(after, listField("absent", absent), listField("contains", r.contains), listField("lacks", r.lacks))
	if len(before)+len(after) == 0 {
		return r.Event.String()
	}
	return braces(slices.Concat(before, r.Event.fields(), after))
}
