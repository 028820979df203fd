package cases

import (
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// WriteTop starts a case file whose cases share these keys.
func WriteTop(out io.Writer, keys harness.Keys) error {
	encoder := toml.NewEncoder(out)
	encoder.Indent = ""
	return encoder.Encode(struct {
		Version int          `toml:"version"`
		Wasm    harness.Keys `toml:"wasm,omitempty"`
	}{version, keys})
}

// WriteCase writes the case that expects what a filter did, unless a header is not UTF-8.
func WriteCase(out io.Writer, name string, did admin.Effect) (ok bool) {
	for _, e := range append([]admin.Snapshot{did.In}, did.Out...) {
		if slices.ContainsFunc(e.Headers, func(h [2][]byte) bool { return !utf8.Valid(h[0]) || !utf8.Valid(h[1]) }) {
			return false
		}
	}
	in := eventOf(did.In)
	var results []string
	for _, snapshot := range did.Out {
		e := eventOf(snapshot)
		if slices.Equal(e.Routes, in.Routes) {
			e.Routes = nil // an earlier step chose them
		}
		if e.Headers == nil && in.Headers != nil {
			e.Headers = map[string]string{}
		}
		results = append(results, e.String())
	}
	in.Routes = nil
	fmt.Fprintf(out, "\n[[case]]\nname = %s\nin = [%s]\nout = [%s]\n", quote(name), in, strings.Join(results, ", "))
	if did.Failed {
		cause, _, _ := strings.Cut(did.Reason, "\n") // a stack trace changes with each build
		cause, _, _ = strings.Cut(strings.ToValidUTF8(cause, "\uFFFD"), "\uFFFD")
		fmt.Fprintf(out, "failed = [%s]\n", quote(cause))
	}
	return true
}

func eventOf(from admin.Snapshot) Event {
	e := Event{NoBody: from.Body == nil, Routes: slices.Sorted(slices.Values(slices.Concat(from.Routes, from.OptionalRoutes)))}
	if !e.NoBody {
		e.Body = new(string(from.Body))
	}
	if len(from.Headers) > 0 {
		e.Headers = map[string]string{}
	}
	for _, header := range from.Headers {
		e.Headers[string(header[0])] = string(header[1])
	}
	return e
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
