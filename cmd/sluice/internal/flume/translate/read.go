package translate

import (
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/properties"
)

type property struct {
	properties.Property
	used bool
	// overriddenLine is the line of an earlier, different value for this key in the same file, or 0.
	overriddenLine int
}

func (t *translation) read(files []File) bool {
	for _, file := range files {
		list, err := properties.Parse(file.Name, file.Text)
		if mistake, ok := errors.AsType[*properties.Error](err); ok {
			t.report(Refusal, mistake.Place, "%s", mistake.Why)
		}
		for _, p := range list {
			next := &property{Property: p}
			if old := t.all[p.Key]; old != nil && old.File == p.File && old.Value != p.Value {
				next.overriddenLine = old.Line
			}
			t.all[p.Key] = next
		}
	}
	t.keys = slices.Sorted(maps.Keys(t.all))
	return !t.refused()
}

// under returns the properties whose keys start with prefix, in order of key.
func (t *translation) under(prefix string) (found []*property) {
	at, _ := slices.BinarySearch(t.keys, prefix)
	for ; at < len(t.keys) && strings.HasPrefix(t.keys[at], prefix); at++ {
		found = append(found, t.all[t.keys[at]])
	}
	return found
}

var listKey = regexp.MustCompile(`^([^.]+)\.(?:sources|channels|sinks)$`)

func (t *translation) agents() (names []string) {
	for _, key := range t.keys {
		if match := listKey.FindStringSubmatch(key); match != nil {
			names = append(names, match[1])
		}
	}
	return slices.Compact(names)
}

func (t *translation) chooseAgent() bool {
	switch names := t.agents(); {
	case len(names) == 0:
		t.report(Refusal, t.file, "it holds no Flume agent: no key is like a1.sources, a1.channels or a1.sinks")
	case t.Agent == "" && len(names) == 1:
		t.Agent = names[0]
	case t.Agent == "":
		t.report(Refusal, t.file, "it holds several agents; choose one with -n: %s", strings.Join(names, ", "))
	case !slices.Contains(names, t.Agent):
		t.report(Refusal, t.file, "it holds no agent %q; choose one with -n: %s", t.Agent, strings.Join(names, ", "))
	}
	return !t.refused()
}

var (
	// meantAsVariable matches the names that are probably meant as variables. It does not match the ${name} of a regex
	// replacement or of a shell.
	meantAsVariable = regexp.MustCompile(`^[A-Z][A-Z\d_]*$|[:.\[]`)
	lostBackslash   = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*(\\[dDsSwWbp.|()\[\]])`)
)

// substitute fills in the variables of the agent's values, and warns of values that Java reads in a surprising way.
func (t *translation) substitute() {
	filters := t.environmentFilters()
	values := map[*property]string{}
	for _, p := range t.under(t.Agent + ".") {
		text, unknown, err := properties.Substitute(p.Value, func(name string) (string, bool) { return t.variable(name, filters) })
		values[p] = strings.TrimSpace(text)
		if err != nil {
			t.report(Refusal, p.Place, "%s: %v", p.Key, err)
		}
		for _, name := range unknown {
			if meantAsVariable.MatchString(name) && !strings.HasSuffix(p.Key, ".command") {
				t.report(Warning, p.Place, "${%s} has no value, and stays as it is; ${env:NAME} reads the environment, "+
					"and ${sys:name} a -D option", name)
			}
		}
		if p.overriddenLine > 0 {
			t.report(Warning, p.Place, "%s is set on line %d too; this later value wins", p.Key, p.overriddenLine)
		}
		if strings.ContainsFunc(p.Raw, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }) {
			t.report(Warning, p.Place, `%s: as in Flume, the value is read as ISO-8859-1, not UTF-8; write other characters as \uXXXX`, p.Key)
		}
		if match := lostBackslash.FindStringSubmatch(p.Raw); match != nil {
			t.report(Warning, p.Place, `%s: as in Flume, %s is read as %s; write \%[2]s to keep the backslash`, p.Key, match[1], match[1][1:])
		}
	}
	for p, value := range values {
		p.Value = value
	}
}

var filterCall = regexp.MustCompile(`^([^\[]+)\[['"]?([\w-]+)['"]?\]$`)

func (t *translation) variable(name string, filters []string) (string, bool) {
	if match := filterCall.FindStringSubmatch(name); match != nil && slices.Contains(filters, match[1]) {
		return os.LookupEnv(match[2])
	}
	switch prefix, rest, _ := strings.Cut(name, ":"); strings.ToLower(prefix) {
	case "env":
		return os.LookupEnv(rest)
	case "sys":
		return t.systemProperty(rest)
	}
	if p := t.all[name]; p != nil {
		p.used = p.used || !strings.HasPrefix(name, t.Agent+".")
		return p.Value, true
	}
	if strings.HasSuffix(t.System["propertiesImplementation"], ".EnvVarResolverProperties") {
		return os.LookupEnv(name)
	}
	return "", false
}

func (t *translation) systemProperty(name string) (string, bool) {
	if value, ok := t.System[name]; ok {
		return value, true
	}
	value, ok := map[string]string{"user.home": t.Home, "user.dir": t.WorkDir, "user.name": os.Getenv("USER")}[name]
	return value, ok
}

// environmentFilters returns the names of the config filters, all of which must read the environment.
func (t *translation) environmentFilters() (names []string) {
	for _, c := range t.listed("configfilter") {
		if kind := c.text("type", ""); !isType(kind, "env", "configfilter.EnvironmentVariableConfigFilter") {
			c.refuse("type", "the type %q is not supported; put the secret in the environment, and write ${env:NAME}", kind)
			c.useAll()
		}
		names = append(names, c.name)
	}
	return names
}

// ReadFile reads a file, but no more of it than it takes to see that it is too large for properties.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, properties.MaxBytes+1))
}
