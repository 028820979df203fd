//go:build integration

package search

import (
	"context"
	"fmt"
	"log"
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

// wantDocuments checks the indexes whose names start with prefix.
func wantDocuments(t *testing.T, prefix string, want ...string) {
	t.Helper()
	binary.SameSet(t, "the documents of "+prefix, elasticsearch.Documents(t, prefix+"*"), want)
}

// tailed is the start of a config that reads in.log into the channel c, through the interceptor "first".
const tailed = `
	sources.in = { type = "taildir", paths = "in.log", poll_interval = "10ms", channels = "c", interceptors = "first" }
	channels.c.type = "file"
`

const untouched = tailed + `interceptors.first = { type = "static", headers.from = "test" }` + "\n"

// sink returns the table of an Elasticsearch sink with these keys, whose documents are the events' bodies. More
// keys can be appended.
func sink(keys string) string {
	return fmt.Sprintf("\n[sinks.search]\ntype = 'elasticsearch'\nchannel = 'c'\nmax_backoff = '100ms'\nadd_timestamp = false\nurls = %q\n%s\n",
		elasticsearch.URL, keys)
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
