package config

import (
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// table decodes one TOML table into structs. Keys may be in any letter case.
type table struct {
	doc     *document
	path    []string
	subject string // what a message is about, such as: sink "out"
	prefix  string // the keys between the subject and this table, such as: tls.
	entries map[string]node

	known   []string
	missing []string
	state   *state
}

// state is shared by a table and those inside it.
type state struct {
	reported   map[string]bool // keys that already have a mistake
	absent     map[string]bool // keys that name a watched file which is not there
	incomplete bool            // a required key or a secret has no usable value
	contents   []uint64        // a hash of each watched file
	hidden     []hiddenText
	gaps       gaps
}

func (d *document) table(n node, subject string) *table {
	t := &table{doc: d, subject: subject, state: &state{reported: map[string]bool{}, absent: map[string]bool{}}}
	t.state.gaps.files = map[string]string{}
	return t.inner(n, "")
}

func (t *table) inner(n node, prefix string) *table {
	inner := &table{doc: t.doc, path: n.path, subject: t.subject, prefix: prefix, state: t.state}
	inner.entries = map[string]node{}
	children, _ := n.children()
	for _, child := range children {
		key := strings.ToLower(child.key())
		if other, ok := inner.entries[key]; ok {
			inner.report(child.path, "keys %q and %q differ only in letter case; keep one", other.key(), child.key())
		}
		inner.entries[key] = child
	}
	return inner
}

// report adds a mistake whose message quotes no value.
func (t *table) report(path []string, format string, args ...any) {
	t.doc.report(path, "%s%s", t.heading(), fmt.Sprintf(format, args...))
}

// reportError adds a mistake whose message is lead, and then an error that may quote values.
func (t *table) reportError(path []string, lead string, err error) {
	if t.doc.abandoned {
		return
	}
	detail := t.redact(err.Error())
	t.doc.add(path, Mistake{Message: t.heading() + lead + detail, detail: detail, unreadable: whyUnreadable(err)})
}

func (t *table) heading() string {
	if t.subject == "" {
		return ""
	}
	return t.subject + ": "
}

// reportKey reports a mistake in a key's value. key is relative to the table, and may have dots.
func (t *table) reportKey(key, format string, args ...any) {
	path := t.path
	first, rest, nested := strings.Cut(key, ".")
	if n, ok := t.entries[first]; ok && nested {
		path = slices.Concat(n.path, strings.Split(rest, "."))
	} else if ok {
		path = n.path
	}
	t.reportKeyAt(path, t.prefix+key, fmt.Errorf(format, args...))
}

func (t *table) reportKeyAt(path []string, key string, err error) {
	t.state.reported[key] = true
	if t.state.absent[key] {
		err = absentFileError{err}
	}
	t.reportError(path, fmt.Sprintf("key %q: ", key), err)
}

// absentFileError is what a component says, in its own words, of a file that is not there.
type absentFileError struct{ error }

func (absentFileError) Is(target error) bool { return target == fs.ErrNotExist }

func (t *table) has(key string) bool {
	_, ok := t.entries[key]
	return ok
}

// only makes the table forget all other keys.
func (t *table) only(keys ...string) *table {
	maps.DeleteFunc(t.entries, func(key string, _ node) bool { return !slices.Contains(keys, key) })
	return t
}

// fill sets the tagged fields of the struct that target points to.
func (t *table) fill(target any) {
	for _, f := range fieldsOf(reflect.ValueOf(target).Elem()) {
		t.known = append(t.known, f.key)
		f.setDefault()
		n, given := t.entries[f.key]
		switch {
		case !given && f.required:
			t.missing = append(t.missing, f.key)
			t.state.incomplete = true
		case given && !t.setField(f, n):
			f.value.SetZero()
			f.setDefault()
			t.state.incomplete = t.state.incomplete || f.required && !t.state.gaps.hasStandIn(t.prefix+f.key)
		}
		t.noteFile(f)
	}
}

func (t *table) setField(f field, n node) bool {
	key := t.prefix + f.key
	if isOverwriteList(f, n) {
		t.reportKeyAt(n.path, key, errOverwriteList)
		return false
	}
	if !t.set(f.value, n, key, f.tag) {
		return false
	}
	switch f.value.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		if f.required && f.value.Len() == 0 {
			t.reportKeyAt(n.path, key, errEmpty)
			return false
		}
	default:
	}
	return true
}

// finish reports the keys that no call of fill wanted, and the required ones that are absent.
func (t *table) finish() {
	for _, key := range slices.Sorted(maps.Keys(t.entries)) {
		if t.doc.abandoned {
			return
		}
		n := t.entries[key]
		if !slices.Contains(t.known, key) {
			meant := closestName(key, t.known)
			advice := Suggest(key, t.known)
			if own := ownKeyFor(key, t.known); own != "" {
				meant = own
				advice = fmt.Sprintf("did you mean %q?", own)
			}
			t.report(n.path, "unknown key %q; %s", t.prefix+n.key(), advice)
			t.state.reported[t.prefix+meant] = true
			t.missing = slices.DeleteFunc(t.missing, func(key string) bool { return key == meant })
		}
	}
	for _, key := range t.missing {
		t.report(t.path, "key %q is missing; it is required", t.prefix+key)
	}
}
