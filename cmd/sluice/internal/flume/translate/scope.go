package translate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/javaregex"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/properties"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// scope reads the properties under one prefix as Flume would, and writes one table. After a mistake it continues with a
// harmless value, so that one pass finds every mistake.
type scope struct {
	*component
	*tomldoc.Table
	prefix, label string
	// need is set once a key has turned out to need Flume's own class.
	need *javaNeed
}

// lookUp returns a property, or nil if it is unset or empty.
func (s *scope) lookUp(key string) *property {
	s.known = append(s.known, s.prefix+key)
	p := s.all[s.prefix+key]
	if p == nil {
		return nil
	}
	p.used = true
	if p.Value == "" {
		return nil
	}
	return p
}

// place returns the line of a key. If the key is not set, it returns the line that defines the component.
func (s *scope) place(key string) properties.Place {
	for _, full := range []string{s.prefix + key, s.prefix + "type", s.root + "type", s.Agent + "." + s.kind + "s"} {
		if p := s.all[full]; p != nil {
			return p.Place
		}
	}
	return s.file
}

func (s *scope) text(key, fallback string) string {
	if p := s.lookUp(key); p != nil {
		return p.Value
	}
	return fallback
}

// firstSet takes the present and former names of a key, in order of precedence. It returns the first that is set, or
// else the first of all.
func (s *scope) firstSet(keys ...string) string {
	found := keys[0]
	for _, key := range slices.Backward(keys) {
		if s.lookUp(key) != nil {
			found = key
		}
	}
	return found
}

func (s *scope) required(key string) string {
	value := s.text(key, "")
	if value == "" {
		s.leaveOut(key, "%s is not set", key)
	}
	return value
}

func (s *scope) integer(key string, fallback int) int {
	text := s.text(key, strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil {
		s.leaveOut(key, "%s is %q, not a whole number%s", key, text, syntaxHint(text))
		return fallback
	}
	return n
}

// duration reads a count of units. A negative count becomes 0, and the result is at most a century.
func (s *scope) duration(key string, fallback int, unit time.Duration) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return min(time.Duration(max(s.integer(key, fallback), 0)), century/unit) * unit
}

func (s *scope) boolean(key string, fallback bool) bool {
	text := s.text(key, strconv.FormatBool(fallback))
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		s.warn(key, "%s is %q, which Flume takes for false%s", key, text, syntaxHint(text))
	}
	return strings.EqualFold(text, "true")
}

// choice returns one of the choices, in any letter case. The first is the default.
func (s *scope) choice(key string, choices ...string) string {
	text := s.text(key, choices[0])
	at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if at < 0 {
		s.leaveOut(key, "%s is %q, not one of %s%s", key, text, strings.Join(choices, ", "), syntaxHint(text))
	}
	return choices[max(at, 0)]
}

func (s *scope) words(key string) []string { return strings.Fields(s.text(key, "")) }

// table returns the properties under a prefix, by the rest of their keys.
func (s *scope) table(prefix string) map[string]string {
	values := map[string]string{}
	for _, p := range s.under(s.prefix + prefix) {
		p.used = true
		if p.Value != "" {
			values[strings.TrimPrefix(p.Key, s.prefix+prefix)] = p.Value
		}
	}
	return values
}

// markUsed keeps a key from being reported as ignored, though its value is not needed here.
func (s *scope) markUsed(key string) { s.lookUp(key) }

// useAll keeps the rest of a scope's keys from being reported one by one.
func (s *scope) useAll() { s.table("") }

var wholeVariable = regexp.MustCompile(`^\$\{env:([A-Za-z_]\w*)\}$`)

// secret keeps a value that comes from the environment out of the TOML.
func (s *scope) secret(key string) any {
	if p := s.lookUp(key); p != nil && wholeVariable.MatchString(p.Raw) {
		return tomldoc.Variable(wholeVariable.FindStringSubmatch(p.Raw)[1])
	}
	return s.text(key, "")
}

func (s *scope) regex(key, java string, use javaregex.Use) javaregex.Pattern {
	pattern, err := javaregex.Rewrite(java, use)
	if err != nil {
		s.refuse(key, "%s: %v", key, err)
	}
	return pattern
}

// copyKey copies the property from, if it is set, to the TOML key to.
func (s *scope) copyKey(from, to string) {
	if value := s.text(from, ""); value != "" {
		s.Set(to, value)
	}
}

// commas splits a list, and drops its blanks and repeats.
func commas(text string) []string {
	return distinct(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }))
}

func distinct(list []string) (unique []string) {
	for _, item := range list {
		if !slices.Contains(unique, item) {
			unique = append(unique, item)
		}
	}
	return unique
}

func syntaxHint(value string) string {
	if strings.Contains(value, "#") {
		return " (a comment needs a line of its own)"
	} else if strings.ContainsAny(value, `"'`) {
		return " (quotes count as part of a value)"
	}
	return ""
}
