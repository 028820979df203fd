//go:build integration

package migration

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// filesIn returns the names and contents of a directory's files, less the empty ones that an idle Flume leaves.
func (a *agent) filesIn(dir string) (names []string, contents [][]byte) {
	entries, err := os.ReadDir(filepath.Join(a.Dir, dir))
	must(a.t, err)
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(a.Dir, dir, entry.Name())) // it may be a directory, or just renamed
		if len(content) > 0 {
			names = append(names, entry.Name())
			contents = append(contents, content)
		}
	}
	return names, contents
}

func (a *agent) eventsIn(dir string) (events []string) {
	_, contents := a.filesIn(dir)
	for _, content := range contents {
		events = append(events, avroEvents(content)...)
	}
	return events
}

func eventsByChannel(a *agent, f flow) (lines []string) {
	for i, lane := range f.lanes() {
		for _, event := range a.eventsIn("out/" + lane) {
			if f.channels > 1 {
				event = fmt.Sprintf("channel %d: %s", i, event)
			}
			lines = append(lines, event)
		}
	}
	return lines
}

// inAnyOrder is for a source that promises none.
func inAnyOrder(a *agent, f flow) []string {
	return slices.Sorted(slices.Values(eventsByChannel(a, f)))
}

func textFiles(a *agent, f flow) (lines []string) {
	names, contents := a.filesIn("out/" + f.name + "0")
	for i, name := range names {
		lines = append(lines, "file "+name)
		for line := range strings.Lines(string(contents[i])) {
			lines = append(lines, fmt.Sprintf("%q", line))
		}
	}
	return lines
}

// avroEvents returns the events in the whole blocks of an uncompressed Avro container.
func avroEvents(file []byte) (events []string) {
	const markerSize = 16
	r := avroReader{bytes.NewBuffer(file)}
	r.Next(len("Obj\x01"))
	r.pairs()
	marker := r.Next(markerSize)
	for r.Len() > 0 {
		count := r.long()
		block := avroReader{bytes.NewBuffer(r.bytes())}
		if !bytes.Equal(r.Next(markerSize), marker) {
			break
		}
		for range count {
			events = append(events, fmt.Sprintf("%v %q", block.pairs(), block.bytes()))
		}
	}
	return events
}

// avroReader gives zeros past the end, since a file may be half written.
type avroReader struct{ *bytes.Buffer }

func (r avroReader) long() int64 {
	n, _ := binary.ReadVarint(r)
	return n
}

func (r avroReader) bytes() []byte { return r.Next(int(max(r.long(), 0))) }

func (r avroReader) pairs() (sorted []string) {
	for count := r.long(); count > 0; count = r.long() {
		for range count {
			sorted = append(sorted, fmt.Sprintf("%s=%q", r.bytes(), r.bytes()))
		}
	}
	slices.Sort(sorted)
	return sorted
}

// webhook is where the HTTP sinks post.
type webhook struct {
	*httptest.Server
	mu     sync.Mutex
	byPath map[string][]string
}

func newWebhook(t *testing.T) *webhook {
	w := &webhook{byPath: map[string][]string{}}
	w.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the comparison
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byPath[r.URL.Path] = append(w.byPath[r.URL.Path],
			fmt.Sprintf("%s type=%s accept=%s %q", r.Method, r.Header.Get("Content-Type"), r.Header.Get("Accept"), body))
	}))
	t.Cleanup(w.Close)
	return w
}

func posted(a *agent, f flow) []string {
	a.webhook.mu.Lock()
	defer a.webhook.mu.Unlock()
	return slices.Clone(a.webhook.byPath["/"+f.name])
}
