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
		if !hasTextHeaders(e) {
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
		fmt.Fprintf(out, "failed = [%s]\n", quote(stableReason(did.Reason)))
	}
	return true
}

func hasTextHeaders(e admin.Snapshot) bool {
	return !slices.ContainsFunc(e.Headers, func(h [2][]byte) bool { return !utf8.Valid(h[0]) || !utf8.Valid(h[1]) })
}

// stableReason returns the start of a failure's reason, as far as a case can expect it.
func stableReason(reason string) string {
	cause, _, _ := strings.Cut(reason, "\n") // a stack trace changes with each build
	cause, _, _ = strings.Cut(strings.ToValidUTF8(cause, "\uFFFD"), "\uFFFD")
	return cause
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
	if e.Body != nil && utf8.ValidString(*e.Body) && e.Headers == nil && e.Routes == nil {
		return quote(*e.Body)
	}
	return braces(e.fields())
}

// fields returns the keys of the event's table, each with its value.
func (e Event) fields() (fields []string) {
	switch {
	case e.IsAction():
		fields = append(fields, e.field())
	case e.NoBody:
		fields = append(fields, "no_body = true")
	case e.Body == nil:
	case !utf8.ValidString(*e.Body):
		fields = append(fields, "body_base64 = "+quote(base64.StdEncoding.EncodeToString([]byte(*e.Body))))
	default:
		fields = append(fields, "body = "+quote(*e.Body))
	}
	if e.Headers != nil {
		fields = append(fields, "headers = "+inlineTable(e.Headers))
	}
	return append(fields, listField("routes", e.Routes)...)
}

// listField returns a key with its list, or nothing if that is nil.
func listField(key string, items []string) []string {
	if items == nil {
		return nil
	}
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, quote(item))
	}
	return []string{key + " = [" + strings.Join(quoted, ", ") + "]"}
}

func inlineTable(values map[string]string) string {
	var fields []string
	for _, name := range sortedKeys(values) {
		fields = append(fields, quoteKey(name)+" = "+quote(values[name]))
	}
	return braces(fields)
}

func quoteKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return quote(name)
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
