package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// document is a parsed file and the mistakes found in it so far.
type document struct {
	file     string
	dir      string
	meta     toml.MetaData
	top      map[string]toml.Primitive
	mistakes Mistakes
	// abandoned is set once a limit is passed. Nothing more is reported then, so loops over the file end early.
	abandoned bool
	// size counts what the file stands for once its clusters, variables and secret files are filled in.
	size int

	// decodeOnly leaves out all that depends on the machine: variables, secret files and components' checks.
	decodeOnly bool
	// literal turns ${VAR} off.
	literal bool
	// offline, if set, puts stand-ins for what is missing. standIns names those that no key has claimed yet.
	offline  *Offline
	standIns []string
	// willRead, if set, hears of each watched file.
	willRead func(path string)

	// However often the config refers to a table or a file, it is read once.
	tables  memo[map[string]toml.Primitive]
	secrets memo[secretText]
	hashes  memo[uint64]
}

// memo keeps results by key. The zero value is ready for use.
type memo[T any] map[string]T

func (m *memo[T]) get(key string, compute func() T) T {
	if *m == nil {
		*m = memo[T]{}
	}
	value, known := (*m)[key]
	if !known {
		value = compute()
		(*m)[key] = value
	}
	return value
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
	err := checkShape(text)
	if err == nil {
		d.meta, err = toml.Decode(text, &d.top)
	}
	values := map[string]any{}
	if err == nil {
		_, err = toml.Decode(text, &values)
	}
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		message := "not valid TOML: " + syntax.Message
		d.mistakes = Mistakes{{File: d.file, Line: syntax.Position.Line, Message: message, detail: syntax.Message}}
	} else if err != nil {
		d.mistakes = Mistakes{{File: d.file, Message: err.Error()}}
	}
	return node{value: values}, err == nil
}

// report adds a mistake whose message quotes no value.
func (d *document) report(path []string, format string, args ...any) {
	d.add(path, Mistake{Message: fmt.Sprintf(format, args...)})
}

// add gives a mistake its place, and keeps it.
func (d *document) add(path []string, m Mistake) {
	switch {
	case d.abandoned:
	case len(d.mistakes) >= maxMistakes:
		d.abandon("only the first %d mistakes are listed; correct them, and check again", maxMistakes)
	default:
		m.File = d.file
		m.Line = d.line(path)
		d.mistakes = append(d.mistakes, m)
	}
}

// abandon says why the rest of the file is not read.
func (d *document) abandon(format string, args ...any) {
	if !d.abandoned {
		d.mistakes = append(d.mistakes, Mistake{File: d.file, Message: fmt.Sprintf(format, args...)})
	}
	d.abandoned = true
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
func (d *document) line(path []string) int {
	var values []toml.Primitive
	table := d.top
	for i, key := range path {
		value, ok := table[key]
		if !ok {
			table = nil
			break
		}
		values = append(values, value)
		table = d.tables.get(toml.Key(path[:i+1]).String(), func() (entries map[string]toml.Primitive) {
			_ = d.meta.PrimitiveDecode(value, &entries) // what is no table has none
			return entries
		})
	}
	for _, value := range slices.Backward(values) {
		at, ok := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(value, &locator{}))
		if ok && at.Position.Line > 0 {
			return at.Position.Line
		}
	}
	if len(path) > 0 && len(table) > 0 { // a table that only its subtables imply
		return d.line(append(slices.Clip(path), slices.Min(slices.Collect(maps.Keys(table)))))
	}
	return 0
}
