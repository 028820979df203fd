package grok

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/elastic/go-grok/patterns"
)

const maxExpansion = 1 << 20

// definitions returns the library's patterns and the user's. They are expanded here because the library's own
// matcher has no lookaround and builds a map for each event.
func definitions(own map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range []map[string]string{
		patterns.Default, patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.HAProxy, patterns.Httpd,
		patterns.Firewalls, patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB,
		patterns.PostgreSQL, patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid, patterns.Syslog, own,
	} {
		maps.Copy(all, set)
	}
	return all
}

// reference finds an escape, %{PATTERN:name:type}, or the start of a group whose name no engine would accept.
var reference = regexp.MustCompile(`\\.|%\{([A-Za-z_]\w*|\d+[A-Za-z_]\w*)(?::([^:{}]+))?(?::(\w+))?(\}?)|\(\?P?<(\w*[.@\[-][\w.@\[\]-]*)>`)

// label is what a pattern says of a capture.
type label struct{ name, kind string }

// expansion turns a grok pattern into a regular expression.
type expansion struct {
	definitions map[string]string
	labels      map[string]label // by the name made up for the group
	out         strings.Builder
}

func (x *expansion) expand(pattern string, within []string) error {
	copied := 0
	for _, at := range reference.FindAllStringIndex(pattern, -1) {
		if pattern[at[0]] == '\\' {
			continue
		}
		x.out.WriteString(pattern[copied:at[0]])
		copied = at[1]
		part := reference.FindStringSubmatch(pattern[at[0]:at[1]])
		if part[5] != "" {
			x.open(label{name: part[5]})
			continue
		}
		definition, known := x.definitions[part[1]]
		switch {
		case part[4] == "":
			return fmt.Errorf("%q is not closed; write %%{PATTERN}, %%{PATTERN:name} or %%{PATTERN:name:type}", part[0])
		case !known:
			return fmt.Errorf("unknown pattern %q; check its spelling, or add it to definitions", part[1])
		case slices.Contains(within, part[1]):
			return fmt.Errorf("the pattern %s contains itself; change its definition", part[1])
		case x.out.Len() > maxExpansion:
			return errors.New("it expands to more than 1 MiB; split it into several patterns")
		}
		x.open(label{part[2], part[3]})
		if err := x.expand(definition, append(within, part[1])); err != nil {
			return err
		}
		x.out.WriteByte(')')
	}
	x.out.WriteString(pattern[copied:])
	return nil
}

func (x *expansion) open(l label) {
	if l.name == "" {
		x.out.WriteString("(?:")
		return
	}
	if strings.HasPrefix(l.name, "[") {
		l.name = strings.ReplaceAll(strings.Trim(l.name, "[]"), "][", ".")
	}
	group := fmt.Sprintf("grok__%d", len(x.labels))
	x.labels[group] = l
	x.out.WriteString("(?<" + group + ">")
}

// withoutUnnamedGroups spares the linear engine from tracking them: the standard patterns have dozens.
// An expression that it cannot read stays as it is.
func withoutUnnamedGroups(expression string) string {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return expression
	}
	var strip func(*syntax.Regexp) *syntax.Regexp
	strip = func(re *syntax.Regexp) *syntax.Regexp {
		for i, sub := range re.Sub {
			re.Sub[i] = strip(sub)
		}
		if re.Op == syntax.OpCapture && re.Name == "" {
			return re.Sub[0]
		}
		return re
	}
	return strip(tree).String()
}
