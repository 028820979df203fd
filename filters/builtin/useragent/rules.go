package useragent

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// product is a browser, an operating system or a device.
type product struct {
	name    string // never empty
	version []string
}

// rule is one of the ua-parser project's. Only its data is used: its own parser runs all 1,200 expressions in turn,
// which takes over a millisecond for each new text.
type rule struct {
	needs     requirement
	templates []string                         // of the name, and then of each part of the version
	compiled  func() (*pattern.Pattern, error) // on first use, which for most rules never comes
}

type ruleList []*rule

// loadRules fails only if the library's data is broken.
func (c *classifier) loadRules() (err error) {
	var file map[string][]map[string]string
	if err := yaml.Unmarshal(uaparser.DefinitionYaml, &file); err != nil {
		return fmt.Errorf("read the rules for user agents: %w", err)
	}
	mendRoku(file["os_parsers"])
	c.browsers, err = newRuleList(file["user_agent_parsers"],
		"family_replacement", "v1_replacement", "v2_replacement", "v3_replacement", "v4_replacement")
	if err != nil {
		return err
	}
	c.systems, err = newRuleList(file["os_parsers"],
		"os_replacement", "os_v1_replacement", "os_v2_replacement", "os_v3_replacement", "os_v4_replacement")
	if err != nil {
		return err
	}
	c.devices, err = newRuleList(file["device_parsers"], "device_replacement")
	return err
}

// mendRoku undoes a fault in the library's copy of the rules. It has lost the expression of the rule after Roku's, so
// that rule's templates would call a Roku's system "Mac OS X".
func mendRoku(systems []map[string]string) {
	for i, entry := range systems {
		if strings.HasPrefix(entry["regex"], "^(Roku)") {
			systems[i] = map[string]string{"regex": entry["regex"]}
		}
	}
}

// newRuleList takes the keys of the templates. Where an entry lacks the nth of them, its value is the nth group.
func newRuleList(entries []map[string]string, templateKeys ...string) (rules ruleList, err error) {
	for _, entry := range entries {
		expr := entry["regex"]
		if entry["regex_flag"] == "i" {
			expr = "(?i)" + expr
		}
		tree, err := syntax.Parse(expr, syntax.Perl)
		if err != nil {
			return nil, fmt.Errorf("read the rules for user agents: %w", err)
		}
		r := &rule{needs: requirementOf(tree)}
		r.compiled = sync.OnceValues(func() (*pattern.Pattern, error) { return pattern.Compile(expr, pattern.Options{SaveMemory: true}) })
		for i, key := range templateKeys {
			r.templates = append(r.templates, cmp.Or(entry[key], fmt.Sprintf("$%d", i+1)))
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// find returns what the first rule that matches says. grams are those of text.
func (rules ruleList) find(text []byte, grams *gramSet) (product, error) {
	for _, r := range rules {
		if !r.needs.metBy(grams) {
			continue
		}
		found, err := r.apply(text)
		if err != nil || found.name != "" {
			return found, err
		}
	}
	return product{name: "Other"}, nil
}

// apply returns no name if the rule does not match.
func (r *rule) apply(text []byte) (found product, err error) {
	compiled, err := r.compiled()
	if err != nil {
		return found, err
	}
	match, err := compiled.NewMatcher().Find(text, 0)
	if match == nil {
		return found, err
	}
	found.name = expand(r.templates[0], text, match)
	for _, template := range r.templates[1:] {
		part := expand(template, text, match)
		if part == "" {
			break
		}
		found.version = append(found.version, part)
	}
	return found, nil
}

// expand replaces $1 to $9 with a match's groups.
func expand(template string, text []byte, match []int) string {
	out := make([]byte, 0, 64)
	for i := 0; i < len(template); i++ {
		if template[i] != '$' || i+1 == len(template) || template[i+1]-'0' > 9 {
			out = append(out, template[i])
			continue
		}
		i++
		if group := int(template[i] - '0'); group < len(match)/2 {
			out = append(out, pattern.Group(text, match, group)...)
		}
	}
	return string(bytes.TrimSpace(out))
}
