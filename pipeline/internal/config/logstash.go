package config

import (
	"errors"
	"reflect"
	"slices"
)

// logstashKeys leads from a key of Logstash's filters to those that do its job here, in one component or another.
var logstashKeys = map[string][]string{
	"match":               {"patterns", "formats"},
	"mapping":             {"patterns"},
	"patterns_dir":        {"pattern_files"},
	"pattern_definitions": {"definitions"},
	"source":              {"from_field"},
	"target":              {"to_field"},
	"field_split":         {"pair_separator"},
	"value_split":         {"value_separator"},
	"convert_datatype":    {"convert"},
	"tag_on_failure":      {"failure_header"},
}

var errOverwriteList = errors.New("it takes no list of fields; write overwrite = true, which lets every new field replace an old one")

// ownKeyFor returns the known key that does the job of one of Logstash's, or "".
func ownKeyFor(key string, known []string) string {
	for _, own := range logstashKeys[key] {
		if slices.Contains(known, own) {
			return own
		}
	}
	return ""
}

// isOverwriteList reports whether the switch "overwrite" is given the list that Logstash takes.
func isOverwriteList(f field, n node) bool {
	return f.key == "overwrite" && f.value.Kind() == reflect.Bool && reflect.ValueOf(n.value).Kind() == reflect.Slice
}
