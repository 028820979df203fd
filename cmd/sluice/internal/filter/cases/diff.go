package cases

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxDiffLines keeps a case that went wholly wrong from burying the others.
const maxDiffLines = 40

// diff returns nothing if each item is as wanted. Otherwise it shows, with a line of context on either side,
// what is missing after "-" and what came instead after "+".
func diff[W, G any](title string, want []W, got []G, accepts func(W, G) bool, showWant func(W) string, showGot func(G) string) []string {
	head, tail, shorter := 0, 0, min(len(want), len(got))
	for head < shorter && accepts(want[head], got[head]) {
		head++
	}
	if head == len(want) && head == len(got) {
		return nil
	}
	for head+tail < shorter && accepts(want[len(want)-1-tail], got[len(got)-1-tail]) {
		tail++
	}

	lines := []string{fmt.Sprintf("%s, from number %d:", title, max(head, 1))}
	if head > 0 {
		lines = append(lines, "  "+showGot(got[head-1]))
	}
	for w, g := want[head:len(want)-tail], got[head:len(got)-tail]; len(w)+len(g) > 0; {
		if len(lines) > maxDiffLines {
			return append(lines, fmt.Sprintf("  and more: %d expected in all, and %d came", len(want), len(got)))
		}
		if len(w) > 0 && len(g) > 0 && accepts(w[0], g[0]) {
			lines, w, g = append(lines, "  "+showGot(g[0])), w[1:], g[1:]
			continue
		}
		surplus := len(g) - len(w)
		if surplus <= 0 {
			lines, w = append(lines, "- "+showWant(w[0])), w[1:]
		}
		if surplus >= 0 {
			lines, g = append(lines, "+ "+showGot(g[0])), g[1:]
		}
	}
	if tail > 0 {
		lines = append(lines, "  "+showGot(got[len(got)-tail]))
	}
	return lines
}

// accepts reports whether got has all that e expects.
func (e Event) accepts(got Event) bool {
	return (e.Body == nil || got.Body != nil && *e.Body == *got.Body) &&
		(!e.NoBody || got.NoBody) &&
		(e.Headers == nil || maps.Equal(e.Headers, got.Headers)) &&
		(e.Routes == nil || slices.Equal(e.Routes, got.Routes))
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// String writes the event as a case file would, so that it can be pasted into one.
func (e Event) String() string {
	var fields, headers, routes []string
	switch {
	case e.NoBody:
		fields = append(fields, "no_body = true")
	case e.Body == nil:
	case !utf8.ValidString(*e.Body):
		fields = append(fields, "body_base64 = "+quote(base64.StdEncoding.EncodeToString([]byte(*e.Body))))
	case e.Headers == nil && e.Routes == nil:
		return quote(*e.Body)
	default:
		fields = append(fields, "body = "+quote(*e.Body))
	}
	for _, name := range sortedKeys(e.Headers) {
		value := quote(e.Headers[name])
		if !bareKey.MatchString(name) {
			name = quote(name)
		}
		headers = append(headers, name+" = "+value)
	}
	if e.Headers != nil {
		fields = append(fields, "headers = "+braces(headers))
	}
	for _, route := range e.Routes {
		routes = append(routes, quote(route))
	}
	if e.Routes != nil {
		fields = append(fields, "routes = ["+strings.Join(routes, ", ")+"]")
	}
	return braces(fields)
}

func braces(fields []string) string {
	if fields == nil {
		return "{}"
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

// quote writes a TOML string, in single quotes where that spares JSON its backslashes.
func quote(text string) string {
	quoted := strconv.Quote(text)
	if unescape.Replace(quoted) == `"`+text+`"` && len(quoted) > len(text)+2 && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return goToTOML.Replace(quoted)
}

var (
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	goToTOML = strings.NewReplacer(`\\`, `\\`, `\a`, `\u0007`, `\v`, `\u000b`)
)
