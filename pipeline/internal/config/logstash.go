package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// foreignKeys leads from a key of Logstash's filters or Vector's transforms to those that do its job here, in one component or another.
var foreignKeys = map[string][]string{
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

	"task_id":                 {"group_by"},
	"code":                    {"fields"},
	"merge_strategies":        {"fields"},
	"end_of_task":             {"ends_when"},
	"inactivity_timeout":      {"gap"},
	"expire_after_ms":         {"gap"},
	"end_every_period_ms":     {"timeout"},
	"interval_ms":             {"window"},
	"timeout_timestamp_field": {"event_time"},
	"threshold":               {"limit"},
	"after_count":             {"limit"},
	"window_secs":             {"period"},
	"key_field":               {"key"},
	"cache":                   {"within"},
}

// foreignTypes is like foreignKeys, for types.
var foreignTypes = map[string]string{"aggregate": "reduce"}

// suggestType is [Suggest] for the key "type".
func suggestType(typed string, types []string) string {
	if own := foreignTypes[typed]; slices.Contains(types, own) {
		return fmt.Sprintf("did you mean %q?", own)
	}
	return Suggest(typed, types)
}

var errOverwriteList = errors.New("it takes no list of fields; write overwrite = true, which lets every new field replace an old one")

// ownKeyFor returns the known key that does the job of a foreign one, or "".
func ownKeyFor(key string, known []string) string {
	for _, own := range foreignKeys[key] {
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
