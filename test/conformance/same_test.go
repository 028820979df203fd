//go:build integration

package conformance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// sources names the file that a user edits in each language's new project.
var sources = map[string]string{
	"rust": "src/lib.rs", "go": "main.go", "c": "filter.c", "assemblyscript": "filter.ts", "javascript": "filter.js", "python": "filter.py",
}

// project builds a new project as a user would: as it comes, or with its source from a folder of testdata.
func (l language) project(t testing.TB, filter string) host {
	s := binary.In(t, nil)
	s.Run(t, 0, "filter", "new", "--lang", l.name, ".")
	file := sources[l.name]
	if filter != "" {
		must(t, os.WriteFile(filepath.Join(s.Dir, file), []byte(s.Read(t, binary.Checkout("test/conformance/testdata/"+filter+"/"+filepath.Base(file)))), 0o600))
	}
	if l.build == "" {
		s.Run(t, 0, "filter", "fetch", l.name)
		return open(t, filepath.Join(s.Dir, file), nil)
	}
	s.Run(t, 0, "filter", "build")
	return open(t, filepath.Join(s.Dir, "filter.wasm"), nil)
}

// BenchmarkSDKs times the same two filters in each language, on JSON events of about 250 bytes. "search" is a new
// project's: it looks for a word, and keeps every event. "event-time" puts a field's time into a header.
func BenchmarkSDKs(b *testing.B) {
	var events []event
	for n := range 10_000 {
		events = append(events, event{body: accesslog.Nth(n).JSON()})
	}
	for _, l := range languages {
		search := l.project(b, "")
		stamp := l.project(b, "event-time")
		checkEventTime(b, stamp)
		b.Run(l.name+"/search", func(b *testing.B) { search.measure(b, events) })
		b.Run(l.name+"/event-time", func(b *testing.B) { stamp.measure(b, events) })
	}
}

func checkEventTime(t testing.TB, h host) {
	const body = `{"a":1,"time":"05/Jan/2026:00:00:01 +0100"}`
	expect(t, h.run(event{body: body}, event{body: "{}"}), body+" timestamp=1767567601000", "failed: no time")
}

func TestTheBenchmarksFiltersAgree(t *testing.T) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) { checkEventTime(t, l.project(t, "event-time")) })
	}
}
