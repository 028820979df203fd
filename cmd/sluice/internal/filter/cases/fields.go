package cases

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"time"
)

// parseFields reads the key fields as JSON. It is a table, or a JSON object in a string, which can also say null.
func parseFields(t *table) map[string]any {
	value := get[any](t, "fields", "")
	if value == nil {
		return nil
	}
	text, isText := value.(string)
	if !isText {
		encoded, _ := json.Marshal(value) // what fails is no object
		text = string(encoded)
	}
	decoded, _ := decodeJSON([]byte(text))
	fields, ok := decoded.(map[string]any)
	if !ok {
		t.reportKey("", `fields must be a table like { status = 200 }, or a JSON object in a string`)
	} else if hasDate(value) {
		t.reportKey("", "JSON has no dates; put the one in fields between quotes")
	}
	return fields
}

func hasDate(value any) bool {
	switch value := value.(type) {
	case time.Time:
		return true
	case map[string]any:
		for _, item := range value {
			if hasDate(item) {
				return true
			}
		}
	}
	return false
}

// decodeJSON keeps numbers as they are written.
func decodeJSON(text []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid(text) && decoder.Decode(&value) == nil
	return value, ok
}

// compareJSON names the first difference at a place, if there is one. An object may have more members than are wanted,
// unless none is.
func compareJSON(place string, want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		if object, ok := got.(map[string]any); ok && (len(want) > 0 || len(object) == 0) {
			return compareMembers(place, want, object)
		}
	case []any:
		if items, ok := got.([]any); ok && len(items) == len(want) {
			return compareItems(place, want, items)
		}
	case json.Number:
		if number, ok := got.(json.Number); ok && sameNumber(want, number) {
			return ""
		}
	default:
		if want == got {
			return ""
		}
	}
	return fmt.Sprintf("%s is %s, not %s", place, showJSON(got), showJSON(want))
}

func compareMembers(place string, want, got map[string]any) string {
	for _, name := range sortedKeys(want) {
		inner := place + "." + name
		if !bareKey.MatchString(name) {
			inner = fmt.Sprintf("%s[%q]", place, name)
		}
		member, found := got[name]
		if !found {
			return inner + " is missing"
		}
		if why := compareJSON(inner, want[name], member); why != "" {
			return why
		}
	}
	return ""
}

func compareItems(place string, want, got []any) string {
	for i := range want {
		if why := compareJSON(fmt.Sprintf("%s[%d]", place, i), want[i], got[i]); why != "" {
			return why
		}
	}
	return ""
}

// sameNumber takes 1.50 for 1.5, and keeps large integers apart.
func sameNumber(a, b json.Number) bool {
	x, xOK := new(big.Rat).SetString(string(a))
	y, yOK := new(big.Rat).SetString(string(b))
	return a == b || xOK && yOK && x.Cmp(y) == 0
}

func showJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return string(bytes.TrimSpace(text.Bytes()))
}

// appendStrings adds all the names and strings in a JSON value.
func appendStrings(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		texts = append(texts, value)
	case []any:
		for _, item := range value {
			texts = appendStrings(texts, item)
		}
	case map[string]any:
		for name, member := range value {
			texts = appendStrings(append(texts, name), member)
		}
	}
	return texts
}
