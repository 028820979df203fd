// Package tomldoc writes an agent's config for people to read: keys stay in order, small tables stay on one line,
// and no text is taken for a variable.
package tomldoc

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes.
type Size int64

// Variable is the name of an environment variable, which the agent reads when it loads the config.
type Variable string

// Table is one table with a header.
type Table struct {
	Path   []string
	keys   []string
	values map[string]any
}

// Set adds a key, or replaces its value. A value is a string, bool, int, [time.Duration], [Size] or [Variable], or
// a slice or map of those.
func (t *Table) Set(key string, value any) {
	if t.values == nil {
		t.values = map[string]any{}
	}
	if _, known := t.values[key]; !known {
		t.keys = append(t.keys, key)
	}
	t.values[key] = value
}

// Get returns a key's value, or nil.
func (t *Table) Get(key string) any { return t.values[key] }

// Copy returns a table with the same keys and another last name.
func (t *Table) Copy(name string) *Table {
	return &Table{append(slices.Clone(t.Path[:len(t.Path)-1]), name), slices.Clone(t.keys), maps.Clone(t.values)}
}

// wide is the length past which a key that holds a table gets a line for each entry.
const wide = 100

// Text returns the table's lines.
func (t *Table) Text() string {
	var names []string
	for _, name := range t.Path {
		names = append(names, formatKey(name))
	}
	var out strings.Builder
	fmt.Fprintf(&out, "[%s]\n", strings.Join(names, "."))
	for _, key := range t.keys {
		value := reflect.ValueOf(t.values[key])
		if text := format(value.Interface()); len(text) <= wide || value.Kind() != reflect.Map {
			fmt.Fprintf(&out, "%s = %s\n", key, text)
			continue
		}
		for _, entry := range entries(value) {
			fmt.Fprintf(&out, "%s.%s\n", key, entry)
		}
	}
	return out.String()
}

func format(value any) string {
	switch value := value.(type) {
	case string:
		return quote(strings.ReplaceAll(value, "${", "$${"))
	case Variable:
		return quote("${" + string(value) + "}")
	case time.Duration:
		return quote(inUnits(value.Milliseconds(), unit{3600_000, "h"}, unit{60_000, "m"}, unit{1000, "s"}, unit{1, "ms"}))
	case Size:
		return quote(inUnits(int64(value), unit{humanize.GiByte, "GiB"}, unit{humanize.MiByte, "MiB"}, unit{humanize.KiByte, "KiB"}, unit{1, "B"}))
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice:
		var items []string
		for _, item := range v.Seq2() {
			items = append(items, format(item.Interface()))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Map:
		if v.Len() == 0 {
			return "{}"
		}
		return "{ " + strings.Join(entries(v), ", ") + " }"
	}
	return fmt.Sprint(value)
}

func entries(table reflect.Value) (all []string) {
	for key, value := range table.Seq2() {
		all = append(all, formatKey(key.String())+" = "+format(value.Interface()))
	}
	slices.Sort(all)
	return all
}

type unit struct {
	size int64
	name string
}

// inUnits writes n in the first unit that divides it.
func inUnits(n int64, units ...unit) string {
	if n == 0 {
		return "0"
	}
	u := units[slices.IndexFunc(units, func(u unit) bool { return n%u.size == 0 })]
	return fmt.Sprint(n/u.size, u.name)
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

func formatKey(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return quote(key)
}

// quote prefers single quotes where they spare a regex its escapes. What a terminal would act on is escaped.
func quote(text string) string {
	needsEscape := func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }
	if strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, needsEscape) {
		return "'" + text + "'"
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xFFFF:
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}
