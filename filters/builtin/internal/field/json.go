// Package field reads and writes the parts of an event that a config can name: headers, and fields of a JSON body.
package field

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var (
	errNotJSON   = errors.New("the body is not valid JSON")
	errNotObject = errors.New("the body is not a JSON object")
	lenient      = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
)

// Path leads to a field. It has no wildcards or queries.
type Path string

// Split returns the names in a dotted path, in which `\.` is a dot within a name.
func Split(path string) ([]string, error) {
	names := strings.Split(strings.ReplaceAll(path, `\.`, "\x00"), ".")
	for i, name := range names {
		if name == "" {
			return nil, fmt.Errorf(`the path %q has an empty name; write it like "user.id"`, path)
		}
		names[i] = strings.ReplaceAll(name, "\x00", ".")
	}
	return names, nil
}

// ParsePath reads a dotted path.
func ParsePath(path string) (Path, error) {
	names, err := Split(path)
	for i, name := range names {
		names[i] = gjson.Escape(name)
	}
	return Path(strings.Join(names, ".")), err
}

// CheckJSON fails unless body is one JSON value.
func CheckJSON(body []byte) error {
	if !jsontext.Value(body).IsValid(lenient...) {
		return errNotJSON
	}
	return nil
}

// CheckObject fails unless body is one JSON object.
func CheckObject(body []byte) error {
	if jsontext.Value(body).Kind() != '{' {
		return errNotObject
	}
	return CheckJSON(body)
}

// Get returns a string's content or another value's JSON text, which must not be written to. It returns nil for
// null and for a missing field. The body must have passed [CheckJSON].
func (p Path) Get(body []byte) []byte {
	// A batch's bytes never change, so viewing them as a string is safe, and saves two copies.
	found := gjson.Get(unsafe.String(unsafe.SliceData(body), len(body)), string(p))
	text := found.Raw
	if found.Type == gjson.String {
		text = found.Str
	}
	switch {
	case found.Type == gjson.Null:
		return nil
	case text == "":
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// Set returns a copy of body, which must have passed [CheckObject], with the field set to a JSON value.
func (p Path) Set(body, value []byte) ([]byte, error) {
	body, err := sjson.SetRawBytes(body, string(p), value)
	if err != nil {
		return nil, fmt.Errorf("the body has no place for the field %s", p)
	}
	return body, nil
}
