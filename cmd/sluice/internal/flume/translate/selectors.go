package translate

import (
	"maps"
	"slices"
	"strings"
)

func selector(c *component) {
	s := c.part(c.root+"selector.", "the selector of "+c.String(), "selectors", c.name)
	if s.text("type", "") != "" {
		s.translateFilter(selectorTypes)
	} else {
		s.Set("type", "replicating")
		replicating(s)
	}
	if slices.Contains(c.parts, s) {
		c.Set("selector", c.name)
	}
}

// routes holds a selector's channels until it is known which of them lead anywhere.
type routes struct {
	*scope
	lists  map[string][]string            // by Sluice's key
	tables map[string]map[string][]string // the same, then by the header's value
}

// channelsIn reads a list of the source's channels.
func (s *scope) channelsIn(key string) []string {
	names := distinct(s.words(key))
	for _, name := range names {
		if find(s.attached, name) == nil {
			s.leaveOut(key, "%s names %q, which is not among the source's channels%s", key, name, listHint(name))
		}
	}
	return names
}

func replicating(s *scope) {
	if optional := s.channelsIn("optional"); optional != nil {
		s.routes = &routes{scope: s, lists: map[string][]string{"optional": optional}}
	} else {
		s.drop() // this is what a source does without one
	}
}

func loadBalancing(s *scope) { s.Set("policy", s.policy("policy")) }

func multiplexing(s *scope) {
	s.Set("header", s.text("header", "flume.selector.header"))
	r := &routes{
		scope:  s,
		lists:  map[string][]string{"default": s.channelsIn("default")},
		tables: map[string]map[string][]string{"mapping": {}, "optional": {}},
	}
	for key, table := range r.tables {
		for value := range s.table(key + ".") {
			table[value] = s.channelsIn(key + "." + value)
		}
	}
	s.routes = r
	s.copyKey("unrouted", "unrouted")
	if r.lists["default"] == nil && s.Get("unrouted") == nil {
		s.warn("type", "it has no default. Flume discards the events that match no mapping, and Sluice keeps them as dead letters; "+
			"to discard them, add %sunrouted = drop", s.prefix)
	}
}

// write adds the routes to the selector's table, less the channels that were left out.
func (r *routes) write(channels []string) {
	if r == nil {
		return
	}
	remaining := func(key string, names []string) []string {
		left := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(channels, name) })
		if len(left) == 0 && len(names) > 0 && strings.HasPrefix(key, "mapping.") { // its events would take the default
			r.refuse(key, "%s leads to no sink, so Flume would block the source once %q is full; add a sink, or remove the line", key, names)
		}
		return left
	}
	for _, key := range slices.Sorted(maps.Keys(r.tables)) {
		table := map[string][]string{}
		for value, names := range r.tables[key] {
			if left := remaining(key+"."+value, names); len(left) > 0 {
				table[value] = left
			}
		}
		if len(table) > 0 {
			r.Set(key, table)
		}
	}
	for key, names := range r.lists {
		if left := remaining(key, names); len(left) > 0 {
			r.Set(key, left)
		}
	}
}
