package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-stream/sluice/pipeline"
)

var errEmpty = errors.New("must not be empty")

// set decodes n into target, and reports whether it could.
func (t *table) set(target reflect.Value, n node, key string, tag reflect.StructTag) bool {
	children, isTableValue := n.children()
	standIns := len(t.state.gaps.keys)
	var err error
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return t.set(target.Elem(), n, key, tag)
	case target.Type() == reflect.TypeFor[whenKey]():
		return t.set(target.Addr().Interface().(*whenKey).form(isTableValue), n, key, tag)
	case kind == reflect.Interface:
		return t.setAny(target, n, key)
	case takesText(target, tag) && isSecretFile(n.value), target.Type() == reflect.TypeFor[pipeline.Secret]() && isTableValue:
		text, ok := t.readSecret(n, key)
		if !ok {
			return false
		}
		err = parseText(target, text)
	case kind == reflect.Slice && !isText(target):
		return t.setList(target, n, key, tag)
	case kind != reflect.Map && !isTable(target):
		err = t.setScalar(target, n.value, key, tag)
	case !isTableValue:
		err = fmt.Errorf("expected a table, like { name = value }, but found %s", describe(n.value))
	case kind == reflect.Map:
		return t.setMap(target, children, key, tag)
	default:
		inner := t.inner(n, key+".")
		inner.fill(target.Addr().Interface())
		inner.finish()
	}
	if err != nil && len(t.state.gaps.keys) == standIns { // else the stand-in is at fault
		t.reportKeyAt(n.path, key, err)
	}
	return err == nil
}

func (t *table) setList(target reflect.Value, n node, key string, tag reflect.StructTag) bool {
	items := reflect.ValueOf(n.value)
	if items.Kind() != reflect.Slice {
		items = reflect.ValueOf([]any{n.value})
	}
	if items.Len() > maxListItems {
		t.reportKeyAt(n.path, key, fmt.Errorf("the list has %d items; the limit is %d", items.Len(), maxListItems))
		return false
	}
	target.Set(reflect.MakeSlice(target.Type(), items.Len(), items.Len()))
	ok := true
	for i := range items.Len() {
		ok = t.forItem(i, tag).set(target.Index(i), node{items.Index(i).Interface(), n.path}, key, tag) && ok
	}
	return ok
}

// forItem returns the table that reports on item i of a list. If the list has the tag item:"step", its mistakes start
// with "step 1", since all items share the list's line.
func (t *table) forItem(i int, tag reflect.StructTag) *table {
	noun := tag.Get("item")
	if noun == "" {
		return t
	}
	numbered := *t
	numbered.subject = fmt.Sprintf("%s%s %d", t.heading(), noun, i+1)
	return &numbered
}

func (t *table) setMap(target reflect.Value, children []node, key string, tag reflect.StructTag) bool {
	target.Set(reflect.MakeMap(target.Type()))
	ok := true
	for _, child := range children {
		value := reflect.New(target.Type().Elem()).Elem()
		ok = t.set(value, child, key+"."+child.key(), tag) && ok
		target.SetMapIndex(reflect.ValueOf(child.key()).Convert(target.Type().Key()), value)
	}
	return ok
}

func (t *table) setAny(target reflect.Value, n node, key string) bool {
	ok := true
	value, err := t.doc.expandAll(n.value, func(file any) string {
		text, read := t.readSecret(node{file, n.path}, key)
		ok = ok && read
		return text
	})
	t.noteStandIns(key)
	if err != nil {
		t.reportKeyAt(n.path, key, err)
		return false
	}
	if text, isString := value.(string); isString && !isSecretFile(n.value) {
		t.hideAddress(text)
	}
	target.Set(reflect.ValueOf(value))
	return ok
}

func (t *table) setScalar(target reflect.Value, value any, key string, tag reflect.StructTag) error {
	text, err := t.scalarText(target, value, tag)
	t.noteStandIns(key)
	if _, unset := errors.AsType[unsetError](err); unset && t.doc.decodeOnly {
		text = "unset"
	} else if err != nil {
		return err
	}
	t.hideAddress(text)
	if target.Type() == reflect.TypeFor[pipeline.Path]() && scheme.MatchString(text) {
		return fmt.Errorf("%q is a URL; write the path of a file or folder on this machine", text)
	}
	if choices, ok := tag.Lookup("enum"); ok {
		if text, err = choose(text, strings.Split(choices, ",")); err != nil {
			return err
		}
	}
	if target.Type() == reflect.TypeFor[pipeline.Path]() && text != "" {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q holds a control character; write a path with backslashes in single quotes", text)
		}
		if !filepath.IsAbs(text) {
			text = filepath.Join(t.doc.dir, text)
		}
		if tag.Get("watch") != "" && t.doc.willRead != nil {
			t.watch(key, text, tag.Get("watch") == "glob")
		}
	}
	if err := parseText(target, text); err != nil {
		return err
	}
	return checkRange(target, text, tag)
}

// scalarText returns a value as text, so that 8080, "8080" and "${PORT}" are all read alike.
func (t *table) scalarText(target reflect.Value, value any, tag reflect.StructTag) (string, error) {
	switch value := value.(type) {
	case string:
		if isLiteral(tag) {
			return value, nil
		}
		return t.doc.expand(value)
	case int64, bool:
		return fmt.Sprint(value), nil
	case float64:
		if target.Kind() != reflect.String { // 1.10 would turn into "1.1"
			return fmt.Sprint(value), nil
		}
	}
	if target.Kind() == reflect.String || isText(target) {
		return "", fmt.Errorf("expected a string in quotes, but found %s", describe(value))
	}
	return "", fmt.Errorf("expected a single value, but found %s", describe(value))
}

// isLiteral reports whether a key holds code, in which ${...} is not the config's.
func isLiteral(tag reflect.StructTag) bool { return tag.Get("literal") != "" }

func choose(text string, choices []string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("unknown value %q; %s", text, Suggest(text, choices))
}

func describe(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a table"
	case []any, []map[string]any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "true or false"
	case time.Time:
		return "a date"
	default:
		return "a number"
	}
}
