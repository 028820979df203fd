package translate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// translateFilter is translate for an interceptor or a selector, which a Wasm filter can replace.
func (s *scope) translateFilter(kinds []kind) {
	value := s.text("type", "")
	if _, known := kindOf(value, kinds); known || value == "" {
		s.translate(kinds)
		return
	}
	for _, k := range kinds {
		if isType(value+"$Builder", "", k.class) || !isClass(value) && nearest(value, []string{k.alias}) != "" {
			s.refuse("type", "the type %q is not supported; did you mean %q?", value, k.alias)
			s.useAll()
			return
		}
	}
	s.refuseCustom(value)
}

var (
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
	wordStart  = regexp.MustCompile(`[A-Z][a-z]+`)
	secretName = regexp.MustCompile(`(?i)passw|secret|token|credential`)
)

// refuseCustom shows how to put a Wasm filter in the place of a Java class.
func (s *scope) refuseCustom(class string) {
	dir := strings.ToLower(wordStart.ReplaceAllString(className(class), "-$0-"))
	if dir = strings.Trim(notInName.ReplaceAllString(dir, "-"), "-"); dir == "" {
		dir = "filter"
	}
	text := fmt.Sprintf(`%q is custom Java code%s, which Sluice cannot run. Write it as a Wasm filter:
    sluice filter new --lang go %s
    sluice filter build %[3]s
  and replace this line with:
    %[4]stype = wasm
    %[4]smodule = %[3]s/filter.wasm`, class, syntaxHint(class), dir, s.prefix)

	params := s.table("")
	delete(params, "type")
	for key := range params {
		if secretName.MatchString(key) {
			params[key] = "..."
		}
	}
	if len(params) > 0 {
		var table tomldoc.Table
		table.Set("params", params)
		_, lines, _ := strings.Cut(strings.TrimSpace(table.Text()), "\n")
		text += "\n  Its other properties stay, and reach the filter as:\n    " + strings.ReplaceAll(lines, "\n", "\n    ")
	}
	s.refuse("type", "%s", text)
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
