package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
)

// whenKey is the key "when" of an interceptor: an expression, or a table of headers and their values.
type whenKey struct {
	expression *string
	headers    map[string][]string
}

// form returns what the key's value is decoded into.
func (w *whenKey) form(isTable bool) reflect.Value {
	if isTable {
		return reflect.ValueOf(&w.headers).Elem()
	}
	return reflect.ValueOf(&w.expression).Elem()
}

// test returns [Step.When] for an interceptor.
func (w *whenKey) test(c Component) func(pipeline.Event) bool {
	if w.expression == nil {
		return headersTest(readHeaders(c.table, w.headers))
	}
	condition, err := expression.CompileCondition(*w.expression)
	if err != nil && !c.table.doc.decodeOnly {
		c.table.reportKey("when", "%w", err)
	}
	return expressionTest(condition, c.Probe)
}

// failureMarker is an interceptor whose config may let an event that fails go on. MarkFailure reports whether it does.
type failureMarker interface {
	MarkFailure(e pipeline.Event, reason string) bool
}

// thinner is an interceptor that only lessens the number of events, so one that skips it gives nothing away.
type thinner interface{ OnlyThins() }

// hider is an interceptor whose config may make it hide fields, including those with dots in their names.
type hider interface{ HidesData() bool }

var evaluators = sync.Pool{New: func() any { return new(expression.Evaluator) }}

func expressionTest(condition *expression.Expression, interceptor any) func(pipeline.Event) bool {
	marker, mayMark := interceptor.(failureMarker)
	_, onlyThins := interceptor.(thinner)
	hiding, mayHide := interceptor.(hider)
	return func(e pipeline.Event) bool {
		evaluator := evaluators.Get().(*expression.Evaluator)
		evaluator.Lenient = onlyThins
		evaluator.FindsDotted = mayHide && hiding.HidesData()
		holds, err := evaluator.Test(condition, e)
		evaluators.Put(evaluator)
		if err == nil {
			return holds
		}
		reason := "when: " + err.Error()
		if !mayMark || !marker.MarkFailure(e, reason) {
			e.Fail(reason)
		}
		return false
	}
}

// headerRule accepts an event whose header has one of the values. "*" is any value.
type headerRule struct {
	header string
	values []string
}

func headersTest(rules []headerRule) func(pipeline.Event) bool {
	if rules == nil {
		return nil
	}
	return func(e pipeline.Event) bool {
		for _, r := range rules {
			value := e.Header(r.header)
			if value == nil || !slices.ContainsFunc(r.values, func(v string) bool { return v == "*" || v == string(value) }) {
				return false
			}
		}
		return true
	}
}

// foreignSyntax is how another tool writes a condition. Taken as plain text, it would match no event and say nothing.
type foreignSyntax struct {
	pattern *regexp.Regexp
	advice  string
}

var (
	foreignHeaders = []foreignSyntax{
		{regexp.MustCompile(`^!|!$`), `a table has no negation; write an expression, as in when = 'headers.level != "DEBUG"'`},
		{regexp.MustCompile(`^[.\[$]|^%\{`), `write the header's bare name, as in { level = "INFO" }`},
	}
	foreignValues = []foreignSyntax{
		{regexp.MustCompile(`^(!.|<>.|NOT )`), `a table has no negation; write an expression, as in when = 'headers.level != "DEBUG"'`},
		{regexp.MustCompile(`^([<>]=? *-?[\d.]+|\d+\.\.\d+)$`), `a table has no ranges; write an expression, as in when = 'headers.status >= 500'`},
		{regexp.MustCompile(`^(\^.|=~|~ |/\^)|.\$/?$|.\*|\*.|^/.*\|.*/$`),
			`a table has no patterns; write "*" for any value, or an expression, as in when = 'headers.level matches "^ERR"'`},
		{regexp.MustCompile(`^==? ?\w`), "write the bare value, with no ="},
		{regexp.MustCompile(`^\(?[\w.-]+( ?(,|\|\|?| OR ) ?[\w.-]+)+\)?$`), `write several values as a list, as in ["INFO", "WARN"]`},
	}
)

// readHeaders reads the table form. It refuses other tools' spellings, unless a backslash before one says that the text
// itself is meant.
func readHeaders(t *table, written map[string][]string) (rules []headerRule) {
	for _, header := range slices.Sorted(maps.Keys(written)) {
		key := "when." + header
		if len(written[header]) == 0 {
			t.reportKey(key, `an empty list matches no event; list the values, or write "*" for any`)
		}
		rule := headerRule{header: plainText(t, key, header, foreignHeaders)}
		for _, value := range written[header] {
			rule.values = append(rule.values, plainText(t, key, value, foreignValues))
		}
		rules = append(rules, rule)
	}
	return rules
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
