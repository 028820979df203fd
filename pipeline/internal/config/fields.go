package config

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
)

// field is a tagged field of a config struct.
type field struct {
	key      string
	required bool
	tag      reflect.StructTag
	value    reflect.Value
}

func fieldsOf(v reflect.Value) (fields []field) {
	for i := range v.NumField() {
		f := v.Type().Field(i)
		tag, tagged := f.Tag.Lookup("toml")
		switch key, option, _ := strings.Cut(tag, ","); {
		case tagged && key != "-":
			fields = append(fields, field{key, option == "required", f.Tag, v.Field(i)})
		case !tagged && f.Anonymous && f.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(v.Field(i))...)
		}
	}
	return fields
}

// Keys lists the keys of a component, such as [pipeline.Definition.New] returns.
func Keys(component any) (keys []string) {
	for _, f := range fieldsOf(reflect.ValueOf(component).Elem()) {
		keys = append(keys, f.key)
	}
	return keys
}

func (f field) setDefault() {
	target := f.value
	text, ok := f.tag.Lookup("default")
	switch {
	case !ok && isTable(target):
		for _, inner := range fieldsOf(target) {
			inner.setDefault()
		}
		return
	case !ok:
		return
	case target.Kind() == reflect.Slice && !isText(target):
		parts := strings.Split(text, ",")
		target.Set(reflect.MakeSlice(target.Type(), len(parts), len(parts)))
		for i, part := range parts {
			mustParse(target.Index(i), part)
		}
	default:
		mustParse(target, text)
	}
}

// mustParse is for the text of a tag, where a mistake is the programmer's.
func mustParse(target reflect.Value, text string) reflect.Value {
	if err := parseText(target, text); err != nil {
		panic(fmt.Sprintf("config: bad tag %q on a %s: %v", text, target.Type(), err))
	}
	return target
}

func isText(v reflect.Value) bool {
	return reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isTable(v reflect.Value) bool { return v.Kind() == reflect.Struct && !isText(v) }
