package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// Component is what the tables of every kind have in common.
type Component struct {
	Kind pipeline.Kind
	Name string
	Type string
	// Probe is a checked value that is never opened: ask it for traits. While loading, it is nil after a mistake.
	Probe any
	// Fingerprint is equal in two configs if the component need not restart between them.
	Fingerprint string

	definition pipeline.Definition
	table      *table
}

func (c *Component) String() string { return fmt.Sprintf("%s %q", c.Kind, c.Name) }

// Label names the component in a dead letter.
func (c *Component) Label() string { return string(c.Kind) + " " + c.Name }

func (c *Component) name() string { return c.Name }

// New returns a fresh value, decoded and checked. Secret files are read again.
func (c *Component) New(env pipeline.Env) (any, error) {
	doc := &document{file: c.table.doc.file, dir: c.table.doc.dir} // no lines: looking them up is not thread-safe
	doc.offline = c.table.doc.offline
	t := doc.table(node{}, c.String())
	t.entries = c.table.entries
	value := c.definition.New()
	t.fill(value)
	check(t, value, env)
	return value, doc.err()
}

// OwnKeys returns the keys that the component's type has, with variables expanded. Secret files stay names.
func (c *Component) OwnKeys() (map[string]any, error) {
	keys := map[string]any{}
	literals := map[string]any{}
	for _, f := range fieldsOf(reflect.ValueOf(c.Probe).Elem()) {
		if n, given := c.table.entries[f.key]; given && isLiteral(f.tag) {
			literals[f.key] = n.value
		} else if given {
			keys[f.key] = n.value
		}
	}
	expanded, err := new(document).expandAll(keys, nil)
	maps.Copy(expanded.(map[string]any), literals)
	return expanded.(map[string]any), err
}

// headKeys are those that every component has.
type headKeys struct {
	Type    string `toml:"type,required"`
	Cluster string `toml:"cluster"`
}

// component decodes a table into a probe of its type, and into common, which holds the keys of its whole kind.
func (l *loader) component(kind pipeline.Kind, n node, common any) Component {
	c := Component{Kind: kind, Name: n.key()}
	t := l.doc.table(n, c.String())
	t.state.gaps.filter = kind == pipeline.KindInterceptor || kind == pipeline.KindSelector
	c.table = t

	var head headKeys
	t.fill(&head)
	l.inherit(t, head.Cluster)
	t.fill(common)

	types := l.define(&c, head.Type)
	switch {
	case !t.has("type"):
		t.report(n.path, `key "type" is missing; %s`, Suggest("", types))
		return c
	case c.Type == "" && head.Type != "":
		t.report(t.entries["type"].path, "unknown type %q; %s", head.Type, suggestType(head.Type, types))
		fallthrough
	case c.Type == "":
		return c
	}

	l.types = append(l.types, c.Type)
	t.state.incomplete = false // the component's Check needs only its own keys
	probe := c.definition.New()
	t.fill(probe)
	t.finish()
	if check(t, probe, l.env(c.Name)) {
		c.Probe = probe
	}
	t.watchFilesOf(probe)
	c.Fingerprint = t.fingerprint(func(key string) bool { return !isWiring(kind, key) })
	return c
}

// define gives c the type of that name, if there is one. It returns the names of all types of c's kind.
func (l *loader) define(c *Component, typeName string) (types []string) {
	for _, d := range l.options.Definitions {
		if d.Kind != c.Kind {
			continue
		}
		types = append(types, d.Type)
		if strings.EqualFold(d.Type, typeName) {
			c.Type = d.Type
			c.definition = d
		}
	}
	return types
}

// inherit adds a cluster's keys to t, except those that t has.
func (l *loader) inherit(t *table, name string) {
	if name == "" {
		return
	}
	cluster, ok := l.clusters[name]
	if !ok && !t.doc.abandoned {
		t.reportKey("cluster", "there is no [clusters.%s]; %s", name, Suggest(name, slices.Collect(maps.Keys(l.clusters))))
		return
	}
	if t.doc.abandoned || !t.doc.grow(len(fmt.Sprint(cluster.value))) {
		return
	}
	for key, n := range t.inner(cluster, "").entries {
		if !t.has(key) {
			t.entries[key] = n
		}
	}
}

// check runs a value's own Check, if it has what that needs, and reports whether the value is valid.
func check(t *table, value any, env pipeline.Env) bool {
	if method, fix := ignoredMethod(value); method != "" {
		t.report(t.path, "the agent does not call the method %s of the Go type %T; %s", method, value, fix)
	}
	checker, ok := value.(pipeline.Checker)
	if !ok || t.state.incomplete || t.doc.decodeOnly || t.doc.abandoned {
		return !t.state.incomplete
	}
	reported := maps.Clone(t.state.reported)
	valid := true
	var report func(error)
	report = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, err := range joined.Unwrap() {
				report(err)
			}
			return
		}
		mistake, ok := errors.AsType[*pipeline.KeyError](err)
		if ok && t.state.gaps.explains(mistake.Key, mistake.Err) {
			return
		}
		valid = false
		if !ok {
			t.reportError(t.path, "", err)
		} else if !hasMistake(reported, mistake.Key) {
			t.reportKey(mistake.Key, "%w", mistake.Err)
		}
	}
	err := checker.Check(env)
	if err != nil {
		report(err)
	}
	return valid
}

// hasMistake reports whether a key, or one in its table, is among those reported. What a Check then says of that key
// usually follows from the first mistake.
func hasMistake(reported map[string]bool, key string) bool {
	for other := range reported {
		if other == key || strings.HasPrefix(other, key+".") {
			return true
		}
	}
	return false
}
