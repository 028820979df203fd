//go:build integration

package search

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// The tests share these, and each uses indexes and topics of its own.
var (
	kafka         *servers.Kafka
	elasticsearch *servers.Elasticsearch
)

func TestMain(m *testing.M) {
	var starts sync.WaitGroup
	var kafkaErr, searchErr error
	starts.Go(func() { kafka, kafkaErr = servers.SharedKafka(context.Background()) })
	starts.Go(func() { elasticsearch, searchErr = servers.SharedElasticsearch(context.Background()) })
	starts.Wait()
	if kafkaErr == nil {
		defer kafka.Close()
	}
	if searchErr == nil {
		defer elasticsearch.Close()
	}
	if kafkaErr != nil || searchErr != nil {
		log.Panic(kafkaErr, searchErr)
	}
	binary.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call makes a request, such as "PUT /logs", that must succeed.
func call(t *testing.T, line, body string) []byte {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, elasticsearch.URL+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode/100 != 2 {
		t.Fatalf("%s: %s: %s", line, response.Status, reply)
	}
	return reply
}

// documents returns the sources in the indexes whose names start with prefix, sorted.
func documents(t *testing.T, prefix string) (sources []string) {
	t.Helper()
	call(t, "POST /"+prefix+"*/_refresh", "")
	var reply struct {
		Hits struct {
			Hits []struct {
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	must(t, json.Unmarshal(call(t, "GET /"+prefix+"*/_search?size=10000", ""), &reply))
	for _, hit := range reply.Hits.Hits {
		sources = append(sources, string(hit.Source))
	}
	slices.Sort(sources)
	return sources
}

func wantDocuments(t *testing.T, prefix string, want ...string) {
	t.Helper()
	binary.SameLines(t, "the documents of "+prefix, documents(t, prefix), slices.Sorted(slices.Values(want)))
}

// tailed is the start of a config that reads in.log into the channel c, through the interceptor "first".
const tailed = `
	sources.in = { type = "taildir", paths = "in.log", poll_interval = "10ms", channels = "c", interceptors = "first" }
	channels.c.type = "file"
`

const untouched = tailed + `interceptors.first = { type = "static", headers.from = "test" }` + "\n"

// sink returns the table of an Elasticsearch sink with these keys. More keys can be appended.
func sink(keys string) string {
	return fmt.Sprintf("\n[sinks.search]\ntype = 'elasticsearch'\nchannel = 'c'\nmax_backoff = '100ms'\nurls = %q\n%s\n", elasticsearch.URL, keys)
}

func setConfig(t *testing.T, s binary.Shell, config string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.Dir, "agent.toml"), []byte(config), 0o600))
}

func text(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func numbered(format string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

func drain(t *testing.T, s binary.Shell) (log string) {
	t.Helper()
	p := s.Start(t, "run", "agent.toml", "--drain")
	p.Wait()
	return p.Stderr()
}

func letters(t *testing.T, s binary.Shell) []string {
	t.Helper()
	return binary.Lines(s.Run(t, 0, "dlq", "list", "agent.toml").Stdout())
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("want %q in:\n%s", want, got)
	}
}
