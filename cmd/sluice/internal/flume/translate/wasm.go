package translate

import (
	"maps"
	"slices"
	"strings"
)

// translateFilter is translate for an interceptor or a selector.
func (s *scope) translateFilter(kinds []kind) {
	value := s.text("type", "")
	for _, k := range kinds {
		if isType(value+"$Builder", "", k.class) {
			s.refuse("type", "the type %q is not supported; did you mean %q?", value, k.alias)
			s.useAll()
			return
		}
	}
	s.translate(kinds)
}

// wasmFilter takes the sandbox's keys from under "wasm.", so that they cannot clash with a ported class's properties.
func wasmFilter(s *scope) {
	if s.text("module", "") == "" {
		s.refuse("module", "module is not set; add %smodule = PATH/filter.wasm", s.prefix)
	}
	s.Set("module", s.absolute(s.text("module", "")))
	params := map[string]any{}
	values := s.table("")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch setting, isSetting := strings.CutPrefix(key, "wasm."); {
		case key == "type", key == "module":
		case !isSetting:
			params[strings.TrimPrefix(key, "params.")] = s.secret(key)
		case slices.Contains([]string{"on_error", "timeout", "memory_limit", "max_output", "workers"}, setting):
			s.Set(setting, values[key])
		case setting == "stateful":
			s.Set(setting, s.boolean(key, true))
		case setting == "counters":
			s.Set(setting, s.words(key))
		default:
			s.refuse(key, "%s is not a setting; use wasm.on_error, wasm.timeout, wasm.memory_limit, wasm.max_output, "+
				"wasm.workers, wasm.stateful or wasm.counters", key)
		}
	}
	if len(params) > 0 {
		s.Set("params", params)
	}
	s.oneLine = false
}
