package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// table reads a TOML table's keys, and keeps the first mistake.
type table struct {
	values map[string]any
	known  []string
	// badKey is the key that err is about, if any, and badInner the key within it.
	badKey, badInner string
	err              error
}

func (t *table) reportKey(key, format string, args ...any) {
	if t.err == nil {
		t.badKey = key
		t.err = fmt.Errorf(format, args...)
	}
}

func (t *table) has(key string) bool { return t.values[key] != nil }

// refuseUnknown comes after the reads. A misspelt key explains any other mistake, and so replaces it.
func (t *table) refuseUnknown() {
	for _, key := range sortedKeys(t.values) {
		if !slices.Contains(t.known, key) {
			t.badKey = key
			t.err = fmt.Errorf("unknown key %.100q; choose from %s", key, strings.Join(t.known, ", "))
			return
		}
	}
}

// get returns a key's value, or zero. what describes a T to the user.
func get[T any](t *table, key, what string) T {
	if !slices.Contains(t.known, key) {
		t.known = append(t.known, key)
	}
	value, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.reportKey(key, "%s must be %s", key, what)
	}
	return value
}

// list returns nil if the key is absent. A lone value counts as a list of one, as in a config.
func list[T any](t *table, key, what string) []T {
	var items []any
	switch value := get[any](t, key, what).(type) {
	case nil:
		return nil
	case []any:
		items = value
	case []map[string]any:
		for _, item := range value {
			items = append(items, item)
		}
	default:
		items = []any{value}
	}
	typed := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if typed[i], ok = item.(T); !ok {
			t.reportKey(key, "%s must be %s", key, what)
		}
	}
	return typed
}

// named returns a table whose values are all of one type, or nil if the key is absent.
func named[T any](t *table, key, what string) map[string]T {
	values := get[map[string]any](t, key, what)
	if values == nil {
		return nil
	}
	typed := map[string]T{}
	for name, value := range values {
		var ok bool
		if typed[name], ok = value.(T); !ok {
			t.reportKey(key, "%s must be %s", key, what)
		}
	}
	return typed
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
