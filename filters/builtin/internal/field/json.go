// Package field reads and writes the parts of an event that a config can name: headers, and fields of a JSON body.
package field

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

var (
	errNotJSON   = errors.New("the body is not valid JSON")
	errNotObject = errors.New("the body is not a JSON object")
)

// Path leads to a field. It has no wildcards or queries.
type Path struct {
	text  string
	steps []step
}

// step is one name of a path. In an array, a name that is a number is an index.
type step struct {
	name  string
	index int // or notIndex, or afterLast
}

const (
	notIndex = -2
	// afterLast is the index of the name "-1". It finds nothing, and setting it adds an element.
	afterLast = -1
)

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
func ParsePath(text string) (Path, error) {
	names, err := Split(text)
	path := Path{text: text}
	for _, name := range names {
		path.steps = append(path.steps, step{name, indexOf(name)})
	}
	return path, err
}

func indexOf(name string) int {
	if name == "-1" {
		return afterLast
	}
	index, err := strconv.ParseUint(name, 10, 64)
	if err != nil || index > math.MaxInt {
		return notIndex
	}
	return int(index)
}

// CheckJSON fails unless body is one JSON value.
func CheckJSON(body []byte) error {
	if !jsonscan.Valid(body) {
		return errNotJSON
	}
	return nil
}

// CheckObject fails unless body is one JSON object.
func CheckObject(body []byte) error {
	start := jsonscan.SkipSpace(body, 0)
	if start == len(body) || body[start] != '{' {
		return errNotObject
	}
	return CheckJSON(body)
}

// Get returns a string's content or another value's JSON text, which must not be written to. It returns nil for
// null and for a missing field. The body must have passed [CheckJSON].
func (p Path) Get(body []byte) []byte {
	value := find(body[jsonscan.SkipSpace(body, 0):], p.steps)
	switch {
	case value == nil, value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text, _ := jsonscan.AppendUnescape(make([]byte, 0, len(value)), value)
	return text
}

// find returns the first value that the steps lead to, or nil.
func find(value []byte, steps []step) []byte {
	if len(steps) == 0 {
		return value
	}
	members := jsonscan.Open(value, 0, jsonscan.MaxDepth)
	for index := 0; members.Next(); index++ {
		if !steps[0].matches(&members, index) {
			continue
		}
		if found := find(members.Value(), steps[1:]); found != nil {
			return found
		}
	}
	return nil
}

// matches reports whether the step names the current member, which has this index.
func (s step) matches(members *jsonscan.Members, index int) bool {
	if inArray := len(members.Name()) == 0; inArray {
		return s.index == index
	}
	return members.NameIs(s.name)
}
