package translate

import (
	"regexp"
	"slices"
	"strings"
)

// javaCluster names the table that holds the keys of the JVM, which all Java components share.
const javaCluster = "java"

var (
	qualifiedClass = regexp.MustCompile(`^[\pL_][\pL\d_]*([.$][\pL_][\pL\d_]*)+$`)
	bareClass      = regexp.MustCompile(`^\p{Lu}\p{Ll}[\pL\d_]*$`)
)

// isCustomClass reports whether a type that is none of kinds is meant as a class, and not as a misspelling.
func isCustomClass(value string, kinds []kind) bool {
	resembles := func(k kind) bool { return nearest(value, []string{k.alias}) != "" }
	return qualifiedClass.MatchString(value) || bareClass.MatchString(value) && !slices.ContainsFunc(kinds, resembles)
}

// mayBeJava reports whether the scope is a source, an interceptor, a selector or a sink.
func (s *scope) mayBeJava() bool { return s.kind == "source" || s.kind == "sink" }

// javaNeed is why one of Flume's own components cannot be translated to a native one.
type javaNeed struct{ key, why, instead string }

// needJava is for a key that only Flume's own class can honour. instead says how to do without.
func (s *scope) needJava(key, why, instead string) {
	s.refuse(key, "%s; %s", why, instead)
	if s.mayBeJava() && s.need == nil {
		s.need = &javaNeed{key, why, instead}
	}
}

// nativeOrJava translates one of Flume's own types. If that needs Java, it takes back the attempt and all its findings.
func (s *scope) nativeOrJava(k kind) {
	table := s.Copy(s.Path[len(s.Path)-1])
	wiring := s.wiring
	findings := len(s.findings)
	tuning := len(s.tuning)
	refused := s.refusedHere

	k.translate(s)
	need := s.need
	if need == nil || s.leftOut {
		return
	}
	s.Table = table
	s.wiring = wiring
	s.findings = s.findings[:findings]
	s.tuning = s.tuning[:tuning]
	s.refusedHere = refused
	s.stockJava(k, *need)
}

// stockJava has Flume's own class run the component.
func (s *scope) stockJava(k kind, need javaNeed) {
	s.note(need.key, "%s, so Flume's own class runs it, in a JVM and with no sandbox. To do without, %s", need.why, need.instead)
	s.java("org.apache.flume." + k.class)
}

// customJava has the user's class run the component.
func (s *scope) customJava(class string) {
	s.note("type", "%s runs in a JVM, with no sandbox", class)
	s.java(class)
}

func (s *scope) java(class string) {
	s.Set("type", "java")
	s.Set("cluster", javaCluster)
	s.Set("class", class)
	isSource := s.Path[0] == "sources"
	params := map[string]any{}
	for _, p := range s.under(s.prefix) {
		key := strings.TrimPrefix(p.Key, s.prefix)
		first, _, _ := strings.Cut(key, ".")
		if key == "type" || isSource && (first == "interceptors" || first == "selector") {
			continue
		}
		if value := s.secret(key); value != "" {
			params[key] = value
		}
	}
	if len(params) > 0 {
		s.Set("params", params)
	}

	s.oneLine = false
	switch s.Path[0] {
	case "sources":
		s.answerOnCommit()
	case "selectors":
		s.copyKey("unrouted", "unrouted")
	case "interceptors":
		s.chooseMethod()
	}
}

// chooseMethod picks the method of an interceptor that Flume would call behind this source.
func (s *scope) chooseMethod() {
	source := s.parts[0]
	k, _ := kindOf(source.text("type", ""), sourceTypes)
	generates := k.alias == "seq" || k.alias == "stress"
	switch {
	case source.Get("type") == "java":
		s.Set("source", s.name)
	case slices.Contains([]string{"netcat", "netcatudp", "syslogtcp", "syslogudp"}, k.alias), generates && source.text("batchSize", "1") == "1":
		s.Set("method", "event")
	}
}

// usesJava reports whether any component that is left needs a JVM.
func (t *translation) usesJava() bool {
	return slices.ContainsFunc(kept(slices.Concat(t.sources, t.sinks)), func(c *component) bool {
		return slices.ContainsFunc(c.parts, func(part *scope) bool { return part.Get("type") == "java" })
	})
}
