package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// foreignSyntax is how another tool writes a condition. Taken as plain text, it would match no event and say nothing.
type foreignSyntax struct {
	pattern *regexp.Regexp
	advice  string
}

var (
	foreignHeaders = []foreignSyntax{
		{regexp.MustCompile(`^!|!$`), "`when` has no negation; name the header, and list the values to match"},
		{regexp.MustCompile(`^[.\[$]|^%\{`), `write the header's bare name, as in { level = "INFO" }`},
	}
	foreignValues = []foreignSyntax{
		{regexp.MustCompile(`^(!.|<>.|NOT )`), "`when` has no negation; list the values to match, as in [\"INFO\", \"WARN\"]"},
		{regexp.MustCompile(`^([<>]=? *-?[\d.]+|\d+\.\.\d+)$`), "`when` has no ranges; list the values, as in [\"500\", \"503\"]"},
		{regexp.MustCompile(`^(\^.|=~|~ |/\^)|.\$/?$|.\*|\*.|^/.*\|.*/$`),
			"`when` has no patterns; list the values, write \"*\" for any, or first set a header with a regex_extractor"},
		{regexp.MustCompile(`^==? ?\w`), "write the bare value, with no ="},
		{regexp.MustCompile(`^\(?[\w.-]+( ?(,|\|\|?| OR ) ?[\w.-]+)+\)?$`), `write several values as a list, as in ["INFO", "WARN"]`},
	}
)

// readWhen returns the conditions of the key "when". It refuses other tools' spellings, unless a backslash before
// one says that the text itself is meant.
func readWhen(t *table, written map[string][]string) map[string][]string {
	if len(written) == 0 {
		return nil
	}
	when := map[string][]string{}
	for _, header := range slices.Sorted(maps.Keys(written)) {
		key := "when." + header
		if len(written[header]) == 0 {
			t.reportKey(key, `an empty list matches no event; list the values, or write "*" for any`)
		}
		name := plainText(t, key, header, foreignHeaders)
		for _, value := range written[header] {
			when[name] = append(when[name], plainText(t, key, value, foreignValues))
		}
	}
	return when
}

func plainText(t *table, key, written string, foreign []foreignSyntax) string {
	text, escaped := strings.CutPrefix(written, `\`)
	for _, s := range foreign {
		if !s.pattern.MatchString(text) {
			continue
		}
		if !escaped {
			t.reportKey(key, `%q would match only that very text: %s; if the text is meant, put \ before it, in single quotes`, text, s.advice)
		}
		return text
	}
	return written
}
