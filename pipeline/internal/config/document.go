package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// Mistake is one thing wrong with a config.
type Mistake struct {
	File string
	// Line is 0 when the mistake belongs to no line.
	Line    int
	Message string

	// unreadable is [fs.ErrNotExist] or [fs.ErrPermission] if the mistake is only that a named file cannot be read.
	unreadable error
}

func (m Mistake) String() string {
	if m.Line == 0 {
		return fmt.Sprintf("%s: %s", m.File, m.Message)
	}
	return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message)
}

// Mistakes is all that is wrong with a config, in order of line.
type Mistakes []Mistake

func (ms Mistakes) Error() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		lines[i] = m.String()
	}
	return strings.Join(lines, "\n")
}

// Is matches [fs.ErrNotExist] and [fs.ErrPermission] if nothing is wrong except that files which the config names
// cannot be read. Such a config may become right with no edit.
func (ms Mistakes) Is(target error) bool {
	found := false
	for _, m := range ms {
		if m.unreadable == nil {
			return false
		}
		found = found || errors.Is(m.unreadable, target)
	}
	return found
}

// whyUnreadable returns [fs.ErrNotExist] or [fs.ErrPermission] if one of values is such an error.
func whyUnreadable(values []any) error {
	for _, value := range values {
		err, _ := value.(error)
		for _, why := range []error{fs.ErrNotExist, fs.ErrPermission} {
			if errors.Is(err, why) {
				return why
			}
		}
	}
	return nil
}

// maxMistakes bounds the report on a file that is not a config at all.
const maxMistakes = 200

// document is a parsed file and the mistakes found in it so far.
type document struct {
	file     string
	dir      string
	meta     toml.MetaData
	top      map[string]toml.Primitive
	mistakes Mistakes
	// decodeOnly leaves out all that depends on the machine: variables, secret files and components' checks.
	decodeOnly bool
	// literal turns ${VAR} off.
	literal bool
	// willRead, if set, hears of each watched file.
	willRead func(path string)
}

// node is a value and the keys that lead to it.
type node struct {
	value any
	path  []string
}

func (n node) key() string { return n.path[len(n.path)-1] }

// children returns a table's entries in order of key, or false if n is not a table.
func (n node) children() ([]node, bool) {
	entries, ok := n.value.(map[string]any)
	var all []node
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		all = append(all, node{entries[key], append(slices.Clip(n.path), key)})
	}
	return all, ok
}

func (d *document) parse(text string) (root node, ok bool) {
	var err error
	if err = checkNesting(text); err == nil {
		d.meta, err = toml.Decode(text, &d.top)
	}
	values := map[string]any{}
	if err == nil {
		_, err = toml.Decode(text, &values)
	}
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		d.mistakes = Mistakes{{File: d.file, Line: syntax.Position.Line, Message: "not valid TOML: " + syntax.Message}}
	} else if err != nil {
		d.mistakes = Mistakes{{File: d.file, Message: err.Error()}}
	}
	return node{value: values}, err == nil
}

func (d *document) report(path []string, format string, args ...any) {
	if len(d.mistakes) < maxMistakes {
		d.mistakes = append(d.mistakes, Mistake{d.file, d.line(path), fmt.Sprintf(format, args...), whyUnreadable(args)})
	}
}

func (d *document) err() error {
	if len(d.mistakes) == 0 {
		return nil
	}
	slices.SortStableFunc(d.mistakes, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
	return slices.Compact(d.mistakes)
}

// locator makes the TOML library fail, since only its errors reveal a position.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// line returns the line of the deepest key on path that has one.
func (d *document) line(path []string) (line int) {
	table := d.top
	for i, key := range path {
		value, ok := table[key]
		if !ok {
			break
		}
		if at, ok := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(value, &locator{})); ok {
			line = cmp.Or(at.Position.Line, line)
		}
		table = nil
		if d.meta.PrimitiveDecode(value, &table) != nil {
			break
		}
		if i == len(path)-1 && line == 0 && len(table) > 0 { // a table that only its subtables imply
			return d.line(append(slices.Clip(path), slices.Min(slices.Collect(maps.Keys(table)))))
		}
	}
	return line
}

// nearest returns the name that was probably meant, or "".
func nearest(typed string, names []string) (best string) {
	if len(typed) > maxNameBytes {
		return ""
	}
	typed = strings.ToLower(typed)
	least := max(2, len(typed)/3) + 1
	for _, name := range names {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) > 3 && len(lower) > 3 && (strings.Contains(lower, typed) || strings.Contains(typed, lower)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < max(len(typed), 2) {
			best, least = name, distance
		}
	}
	return best
}

// Suggest ends a message about a name that is not among names.
func Suggest(typed string, names []string) string {
	if best := nearest(typed, names); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	if len(names) == 0 {
		return "there are none"
	}
	return "choose from " + strings.Join(slices.Sorted(slices.Values(names)), ", ")
}
