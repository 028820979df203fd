package sluicetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

// This file follows the rules of the host's editor, by cutting and joining text.

const (
	// missing stands for no value, since no JSON text is empty.
	missing = ""
	space   = " \t\r\n"
	// maxPadding bounds the nulls that are added to an array so that it reaches an index.
	maxPadding = 100_000
)

// pathStep is .name, ["name"], ['name'] or [name].
var pathStep = regexp.MustCompile(`^(?:\.((?:\\\.|[^.\[])+)|\["((?:\\.|[^"\\])*)"\]|\['([^']*)'\]|\[([^\[\]"']+)\])`)

// namesIn checks the body, and returns the names on a path into it.
func namesIn(body, path string) (names []string, err error) {
	rest := path
	if !strings.HasPrefix(path, "[") {
		rest = "." + path
	}
	for rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`cannot read the path %q; write it like user.id, tags[0] or ["log.level"]`, path)
		}
		quoted := sluice.JSON(`"` + match[2] + `"`).Text()
		names = append(names, strings.ReplaceAll(match[1], `\.`, ".")+string(quoted)+match[3]+match[4])
		rest = rest[len(match[0]):]
	}
	if !json.Valid([]byte(body)) {
		return nil, fmt.Errorf("cannot use the field %s: the body is not valid JSON", path)
	}
	if len(names) > 1 && names[0] == "body" && path[0] != '[' && child(strings.Trim(body, space), "body") == missing {
		return names[1:], nil
	}
	return names, nil
}

func getField(body, path string) (string, error) {
	names, err := namesIn(body, path)
	if err != nil {
		return missing, err
	}
	value := strings.Trim(body, space)
	for _, name := range names {
		value = child(value, name)
	}
	return value, nil
}

func setField(body, path, value string) (string, error) {
	if !json.Valid([]byte(value)) {
		return body, fmt.Errorf("the value for the field %s is not valid JSON", path)
	}
	return editBody(body, path, strings.Trim(value, space))
}

// editBody sets a field, or removes it if the value is missing.
func editBody(body, path, value string) (string, error) {
	names, err := namesIn(body, path)
	if err != nil {
		return body, err
	}
	root := strings.Trim(body, space)
	edited, err := edit(root, names, value)
	if err != nil {
		return body, fmt.Errorf("the body has no place for the field %s", path)
	}
	return strings.Replace(body, root, edited, 1), nil
}

// edit returns what becomes of a value, which may be missing, when the field at names within it is edited.
func edit(old string, names []string, value string) (_ string, err error) {
	if len(names) == 0 {
		return value, nil
	}
	name := names[0]
	if value != missing && (old == missing || old == "null") {
		old = "{}"
		if _, isIndex := indexIn(nil, name); isIndex {
			old = "[]"
		}
	}
	members := split(old)
	at := find(members, name)
	if at < 0 && value == missing {
		return old, nil
	}
	if at < 0 {
		if members, err = extend(members, old[0], name); err != nil {
			return missing, err
		}
		at = len(members) - 1
	}
	if members[at].value, err = edit(members[at].value, names[1:], value); err != nil {
		return missing, err
	}
	var texts []string
	for i, m := range members {
		if m.value != missing && (i == at || m.name != members[at].name) { // earlier members of the same name go
			texts = append(texts, m.before+m.value+m.after)
		}
	}
	return old[:1] + strings.Join(texts, ",") + old[len(old)-1:], nil
}

// member is part of an object or an array. An element's name is its index.
type member struct{ name, before, value, after string }

// split returns no members for what is not an object or an array.
func split(value string) (members []member) {
	if value == missing || value[0] != '{' && value[0] != '[' {
		return nil
	}
	// The text is valid, so the decoder has no errors to report.
	decoder := json.NewDecoder(strings.NewReader(value))
	_, _ = decoder.Token()
	for start := 1; decoder.More(); {
		name := strconv.Itoa(len(members))
		if value[0] == '{' {
			token, _ := decoder.Token()
			name, _ = token.(string)
		}
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		valueEnd := int(decoder.InputOffset())
		end := valueEnd + strings.IndexAny(value[valueEnd:], ",}]")
		members = append(members, member{name, value[start : valueEnd-len(raw)], string(raw), value[valueEnd:end]})
		start = end + 1
	}
	return members
}

// find returns the index of the last member with the name, or -1.
func find(members []member, name string) int {
	for i, m := range slices.Backward(members) {
		if m.name == name {
			return i
		}
	}
	return -1
}

func child(value, name string) string {
	members := split(value)
	if at := find(members, name); at >= 0 {
		return members[at].value
	}
	return missing
}

// indexIn reads a name as an index. The name -1 is the place after the last element.
func indexIn(elements []member, name string) (index int, ok bool) {
	if name == "-1" {
		return len(elements), true
	}
	number, err := strconv.ParseUint(name, 10, 31)
	return int(number), err == nil
}

// extend adds a member, as yet with no value, to those of a value that starts with the byte first.
func extend(members []member, first byte, name string) ([]member, error) {
	if first == '{' {
		label := string(sluice.AppendJSONString(nil, []byte(name))) + ":"
		return append(members, member{name: name, before: label}), nil
	}
	index, isIndex := indexIn(members, name)
	if first != '[' || !isIndex || index < len(members) || index-len(members) > maxPadding {
		return nil, errors.New("no place")
	}
	for len(members) < index {
		members = append(members, member{name: strconv.Itoa(len(members)), value: "null"})
	}
	return append(members, member{name: name}), nil
}
