package template

import (
	"fmt"
	"regexp"
	"strings"
)

// strftimeShorthands are the escapes of strftime that Sluice lacks, each with what to write instead.
var strftimeShorthands = map[byte]string{
	'F': "%Y-%m-%d", 'T': "%H:%M:%S", 'R': "%H:%M", 'h': "%b",
	'U': "%V for the ISO week, and %G for its year", 'W': "%V for the ISO week, and %G for its year",
}

// foreignSpellings are the placeholders of other tools. Read as a template, each would name a header that no event has,
// or stay in the result as text. ours translates the pattern's first group to Sluice's spelling.
var foreignSpellings = []struct {
	pattern *regexp.Regexp
	tool    string
	ours    func(inside string) string
}{
	{regexp.MustCompile(`%\{\+([^}]*)\}`), "Logstash", timeEscapes},
	{regexp.MustCompile(`%\{\{([^}]*)\}\}`), "Logstash", timeEscapes},
	{regexp.MustCompile(`%\{((?:\[[^\]}]*\])+:(?:[^-}][^}]*)?)\}`), "Filebeat", fallbackEscape},
	{regexp.MustCompile(`\{\{([^{}]+)\}\}`), "Vector", fieldEscape},
	{regexp.MustCompile(`<[^<>]*\{now[^{}]*(?:\{([^{}|]*)[^{}]*\})?\}[^<>]*>`), "Elasticsearch", timeEscapes},
	{regexp.MustCompile(`\$(\w+(?:\['[^']*'\])+)`), "Fluent Bit", fieldEscape},
	{regexp.MustCompile(`\$([A-Z][A-Z_]+)`), "Fluent Bit, syslog-ng or a shell", variableEscape},
}

var (
	// escapedSigns hides the signs that are meant as text.
	escapedSigns = strings.NewReplacer("%%{", "_", "%%", "_", "%$", "_")
	fieldName    = regexp.MustCompile(`[\pL\d_@-]+`)
	// patternField matches a field of a Java date pattern, which is a run of one letter. Those that we lack match too.
	patternField = regexp.MustCompile(`[yYu]+|M+|d+|D+|H+|h+|m+|s+|x+|w+|[a-zA-Z]`)
)

var patternEscapes = map[string]string{
	"yyyy": "%Y", "YYYY": "%Y", "uuuu": "%Y", "yy": "%y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%n",
	"dd": "%d", "d": "%e", "DDD": "%j", "HH": "%H", "H": "%k", "hh": "%I", "h": "%l", "mm": "%M", "ss": "%S",
	"xxxx": "%G", "xx": "%g", "ww": "%V",
}

// checkForeign refuses another tool's placeholder, and gives our spelling of it.
func checkForeign(text string) error {
	text = escapedSigns.Replace(text)
	for _, spelling := range foreignSpellings {
		if match := spelling.pattern.FindStringSubmatch(text); match != nil {
			return fmt.Errorf("%.80q is the spelling of %s; write %s", match[0], spelling.tool, spelling.ours(match[1]))
		}
	}
	return nil
}

// timeEscapes translates a Java date pattern.
func timeEscapes(pattern string) string {
	translatable := pattern != ""
	escapes := patternField.ReplaceAllStringFunc(pattern, func(field string) string {
		escape, ok := patternEscapes[field]
		translatable = translatable && ok
		return escape
	})
	if !translatable {
		return "time escapes, such as %Y.%m.%d"
	}
	if strings.Contains(escapes, "%V") { // in Java's own patterns, Y is the week's year
		return strings.NewReplacer("%Y", "%G", "%y", "%g").Replace(escapes)
	}
	return escapes
}

// fieldEscape translates a reference to a field, such as a['b'] or .a.b.
func fieldEscape(reference string) string {
	name := strings.Join(fieldName.FindAllString(reference, -1), ".")
	return fmt.Sprintf("%%{body.%s} for a field, or %%{%[1]s} for a header", name)
}

// fallbackEscape translates [a][b]:fallback.
func fallbackEscape(reference string) string {
	return "%{" + strings.Replace(reference, "]:", "]:-", 1) + "}"
}

func variableEscape(name string) string {
	return fmt.Sprintf("%%{%s} for a header, ${%s} for an environment variable, or %%$ for a dollar sign", strings.ToLower(name), name)
}
