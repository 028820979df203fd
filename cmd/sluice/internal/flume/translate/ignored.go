package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxIgnored bounds the report on a file that is not a config at all.
const maxIgnored = 200

// reportIgnored warns of each key that nothing has read, unless it is another agent's.
func (t *translation) reportIgnored() {
	agents := t.agents()
	count := 0
	for _, p := range t.under("") {
		agent, _, _ := strings.Cut(p.Key, ".")
		if p.used || agent != t.Agent && slices.Contains(agents, agent) {
			continue
		}
		count++
		if count > maxIgnored {
			t.report(Warning, t.file, "more than %d keys are ignored", maxIgnored)
			break
		}
		t.report(Warning, p.Place, "%.200s is ignored%s", p.Key, t.whyIgnored(p.Key, agents))
	}

	slices.SortFunc(t.tuning, func(a, b *property) int { return cmp.Compare(a.Line, b.Line) })
	var tuned []string
	for _, p := range slices.Compact(t.tuning) {
		tuned = append(tuned, fmt.Sprintf("%s (line %d)", strings.SplitN(p.Key, ".", 4)[3], p.Line))
	}
	if tuned != nil {
		t.report(Note, t.file, "Sluice has no need of %s", strings.Join(tuned, ", "))
	}
}

func (t *translation) whyIgnored(key string, agents []string) string {
	kinds := map[string][]*component{"sources": t.sources, "channels": t.channels, "sinks": t.sinks, "sinkgroups": t.groups}
	parts := strings.SplitN(key, ".", 4)
	instead := func(at int, choices ...string) string {
		parts[at] = nearest(parts[at], choices)
		if parts[at] == "" {
			return ""
		}
		return "; did you mean " + strings.Join(parts, ".") + "?"
	}
	if parts[0] != t.Agent || len(parts) == 1 {
		return ": it belongs to no agent" + instead(0, agents...)
	}
	components, isKind := kinds[parts[1]]
	if !isKind || len(parts) == 2 {
		return instead(1, "sources", "channels", "sinks", "sinkgroups")
	}
	if len(parts) == 3 {
		return fmt.Sprintf(": a key has the form %s.%s.NAME.KEY", parts[0], parts[1])
	}
	c := find(components, parts[2])
	if c == nil {
		why := fmt.Sprintf(": %s.%s does not list %q", parts[0], parts[1], parts[2])
		if t.all[strings.Join(parts[:3], ".")+".type"] != nil { // a whole component, and no misspelling
			return why
		}
		return why + instead(2, namesOf(components)...)
	}
	if rest, ok := strings.CutPrefix(parts[3], "interceptors."); ok {
		if name, _, _ := strings.Cut(rest, "."); !slices.Contains(c.words("interceptors"), name) {
			return fmt.Sprintf(": %sinterceptors does not list %q", c.root, name)
		}
	}
	if meant := c.meantBy(parts[3]); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return fmt.Sprintf(": Flume's %s has no such key", c.kind)
}

// confusions maps a key of one type to the keys of other types that people mistake it for.
var confusions = map[string][]string{
	"bind": {"host", "hostname"}, "host": {"bind", "hostname"}, "hostname": {"bind", "host"},
	"metadata.broker.list": {"kafka.bootstrap.servers"}, "header": {"headerName"},
}

// meantBy returns the key of the component that the user probably meant: one that the unknown key misspells, or has
// under the wrong prefix.
func (c *component) meantBy(key string) string {
	var known []string
	for _, full := range c.known {
		if own := strings.TrimPrefix(full, c.root); own != key {
			known = append(known, own)
		}
	}
	last := func(key string) string { return strings.ToLower(key[strings.LastIndexByte(key, '.')+1:]) }
	if meant := nearest(key, known); meant != "" {
		return meant
	}
	for _, own := range known {
		if slices.Contains(confusions[key], own) || len(last(own)) > len("type") && last(own) == last(key) {
			return own
		}
	}
	return ""
}

// nearest returns the choice that word is a likely misspelling of, or "".
func nearest(word string, choices []string) (best string) {
	least := min(len(word)/4+1, 3) + 1
	for _, choice := range choices {
		if max(len(choice)-len(word), len(word)-len(choice)) >= least || len(word) > 200 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < least {
			best = choice
			least = distance
		}
	}
	return best
}
