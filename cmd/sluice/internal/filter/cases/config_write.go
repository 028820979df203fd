package cases

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// WriteInput writes a case of a config that has an event at a source and expects nothing yet, unless a header is not
// UTF-8.
func WriteInput(out io.Writer, name, source string, in admin.Snapshot) (ok bool) {
	in = withoutAgentHeaders(in)
	if !hasTextHeaders(in) {
		return false
	}
	c := ConfigCase{Name: name, Setting: Setting{Source: source, Now: defaultNow}, in: []Event{eventOf(in)}}
	fmt.Fprintf(out, "\n%s\n", strings.Join(c.head(), "\n"))
	return true
}

// Record writes the case so that it expects all that came of it.
func (c ConfigCase) Record(out io.Writer, got Outcome) error {
	_, err := fmt.Fprintf(out, "\n%s\n", strings.Join(append(c.head(), got.results()...), "\n"))
	return err
}

// head returns the lines of a case, up to what it expects.
func (c ConfigCase) head() []string {
	lines := []string{"[[case]]", "name = " + quote(c.Name)}
	add := func(key, value string, given bool) {
		if given {
			lines = append(lines, key+" = "+value)
		}
	}
	add("source", quote(c.Source), c.Source != "")
	add("now", c.Now.Format(time.RFC3339Nano), !c.Now.Equal(defaultNow))
	add("env", inlineTable(c.Env), len(c.Env) > 0)
	add("secret_files", inlineTable(c.SecretFiles), len(c.SecretFiles) > 0)
	add("file", quote(c.file), c.file != "")
	add("lines", longList(c.lines, quote), c.lines != nil)
	add("in", longList(c.in, Event.String), c.lines == nil)
	add("then", longList(c.then, Event.String), c.then != nil)
	return lines
}

// results returns the lines of a case that expect the outcome.
func (o Outcome) results() (lines []string) {
	for _, sink := range o.run.Outputs {
		lines = append(lines, "out."+quoteKey(sink)+" = "+longList(o.run.Written[sink], showTextOf))
	}
	if len(o.dropped) > 0 {
		lines = append(lines, "dropped = "+showCounts(o.dropped))
	}
	if len(o.run.Failed) > 0 {
		lines = append(lines, "failed = "+longList(o.run.Failed, showFailure))
	}
	return lines
}

// showTextOf leaves out the headers and the parts of an address that TOML cannot hold.
func showTextOf(r preview.Record) string {
	text := func(all map[string]string) map[string]string {
		kept := map[string]string{}
		for name, value := range all {
			if utf8.ValidString(name) && utf8.ValidString(value) {
				kept[name] = value
			}
		}
		return kept
	}
	return showRecord(preview.Record{Address: text(r.Address), Headers: text(r.Headers), Body: r.Body})
}

// longList writes a TOML list, with one item to a line if it has several.
func longList[T any](items []T, show func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, show(item))
	}
	if len(texts) < 2 {
		return "[" + strings.Join(texts, "") + "]"
	}
	return "[\n  " + strings.Join(texts, ",\n  ") + ",\n]"
}
