package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// component is a source, channel, sink, sink group or config filter that the agent lists.
type component struct {
	*translation
	*scope
	kind, name string
	root       string   // what its keys start with
	parts      []*scope // its own table, then those of its interceptors and selector
	known      []string // the keys that were looked for

	leftOut, refusedHere bool
	// attached holds a source's channels, or a sink's one.
	attached []*component
	wiring
}

func (c *component) String() string { return fmt.Sprintf("%s %q", c.kind, c.name) }

// listed returns the components that the agent lists for a kind, except those that have no properties.
func (t *translation) listed(kind string) (all []*component) {
	list := t.all[t.Agent+"."+kind+"s"]
	if list == nil {
		return nil
	}
	list.used = true
	for _, name := range distinct(strings.Fields(list.Value)) {
		c := &component{translation: t, kind: kind, name: name, root: list.Key + "." + name + "."}
		c.scope = c.part(c.root, c.String(), strings.Replace(kind, "sinkgroup", "sink_group", 1)+"s", name)
		if len(t.under(c.root)) > 0 && !strings.Contains(name, ".") {
			all = append(all, c)
		} else {
			t.report(Warning, list.Place, "%s has no properties, and is left out%s", c, listHint(list.Value))
		}
	}
	return all
}

func listHint(list string) string {
	if strings.Contains(list, ",") {
		return " (names are separated by spaces, not commas)"
	}
	return syntaxHint(list)
}

// part adds a table to the component.
func (c *component) part(prefix, label string, path ...string) *scope {
	s := &scope{component: c, Table: &tomldoc.Table{Path: path}, prefix: prefix, label: label}
	c.parts = append(c.parts, s)
	return s
}

func kept(all []*component) []*component {
	return slices.DeleteFunc(slices.Clone(all), func(c *component) bool { return c.leftOut })
}

func find(all []*component, name string) *component {
	if at := slices.IndexFunc(all, func(c *component) bool { return c.name == name }); at >= 0 {
		return all[at]
	}
	return nil
}

// kind is one of Flume's component types. One with no translate function has no native form, and
// instead says how to do without it.
type kind struct {
	alias, class string // the class is without "org.apache.flume."
	sluice       string
	translate    func(*scope)
	instead      string
}

func isType(value, alias, class string) bool {
	return value != "" && (strings.EqualFold(value, alias) || strings.EqualFold(value, "org.apache.flume."+class))
}

func kindOf(value string, kinds []kind) (kind, bool) {
	at := slices.IndexFunc(kinds, func(k kind) bool { return isType(value, k.alias, k.class) })
	return kinds[max(at, 0)], at >= 0
}

// translate fills the table as the property "type" says.
func (s *scope) translate(kinds []kind) {
	value := s.required("type")
	switch k, known := kindOf(value, kinds); {
	case value == "":
	case !known && s.mayBeJava() && isCustomClass(value, kinds):
		s.customJava(value)
		return
	case !known && s.mayBeJava():
		s.refuse("type", "the type %q is not supported%s; %s; for a type that your build of Flume adds, write its class's full name",
			value, syntaxHint(value), alternative(value, kinds))
	case !known:
		s.refuse("type", "the type %q is not supported%s; %s", value, syntaxHint(value), alternative(value, kinds))
	case k.translate == nil && s.mayBeJava():
		s.stockJava(k, javaNeed{"type", fmt.Sprintf("Sluice has no type %q", value), k.instead})
		return
	case k.translate == nil:
		s.refuse("type", "the type %q is not supported; %s", value, k.instead)
	default:
		s.Set("type", cmp.Or(k.sluice, k.alias))
		s.nativeOrJava(k)
		return
	}
	s.useAll()
}

// alternative names the type that an unknown one resembles: a misspelling, or a fork of one of Flume's classes.
func alternative(value string, kinds []kind) string {
	var aliases []string
	for _, k := range kinds {
		if k.translate != nil {
			aliases = append(aliases, k.alias)
		} else if className(k.class) == className(value) {
			return k.instead
		}
	}
	name := strings.ToLower(className(value))
	meant := nearest(name, aliases)
	for _, alias := range aliases {
		if strings.Contains(name, alias) && len(alias) > len(meant) {
			meant = alias
		}
	}
	advice := "the types are " + strings.Join(aliases, ", ")
	if meant != "" {
		advice = fmt.Sprintf("the nearest type is %q", meant)
	}
	if qualifiedClass.MatchString(value) {
		return "only a source, an interceptor, a selector or a sink can be a Java class, and " + advice
	}
	return advice
}

func isClass(value string) bool {
	return strings.ContainsAny(value, ".$") && !strings.Contains(value, " ")
}

// className returns "Mine" for "com.example.Mine$Builder".
func className(class string) string {
	name, _, _ := strings.Cut(class[strings.LastIndexByte(class, '.')+1:], "$")
	return name
}

// needClass is for a key that names a Java class, such as a serializer. Any other value is a mistake.
func (s *scope) needClass(key, instead string) {
	value := s.text(key, "")
	why := fmt.Sprintf("%s is %q", key, value)
	if isCustomClass(value, nil) {
		s.needJava(key, why+", which only Java can run", instead)
	} else {
		s.refuse(key, "%s, which is not supported%s; %s", why, syntaxHint(value), instead)
	}
	s.table(key + ".")
}
