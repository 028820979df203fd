package config

import (
	"reflect"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// Paths returns the files, directories and patterns that the component's keys name, in order.
func (c *Component) Paths() []string {
	var paths []string
	var collect func(reflect.Value)
	collect = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			if v.Type() == reflect.TypeFor[pipeline.Path]() && v.Len() > 0 {
				paths = append(paths, v.String())
			}
		case reflect.Pointer:
			collect(v.Elem())
		case reflect.Slice, reflect.Map:
			for _, item := range v.Seq2() {
				collect(item)
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.Anonymous || field.Tag.Get("toml") != "" {
					collect(value)
				}
			}
		}
	}
	collect(reflect.ValueOf(c.Probe))
	slices.Sort(paths)
	return slices.Compact(paths)
}
