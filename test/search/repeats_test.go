//go:build integration

package search

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// topic is one of a single partition, with a consumer group of the same name.
type topic struct {
	t      *testing.T
	name   string
	client sarama.Client
	admin  sarama.ClusterAdmin
}

func newTopic(t *testing.T, name string) topic {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.Retry.Max = 100
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.Retry.Max = 100
	client, err := sarama.NewClient([]string{kafka.Addr}, config)
	must(t, err)
	admin, err := sarama.NewClusterAdminFromClient(client)
	must(t, err)
	t.Cleanup(func() { must(t, admin.Close()) })
	k := topic{t, name, client, admin}
	k.create()
	return k
}

func (k topic) create() {
	agenttest.Eventually(k.t, "the topic is made", func() bool {
		return k.admin.CreateTopic(k.name, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false) == nil
	})
}

// produce gives the values the keys 0, 1 and so on.
func (k topic) produce(values []string) {
	producer, err := sarama.NewSyncProducerFromClient(k.client)
	must(k.t, err)
	defer producer.Close()
	var records []*sarama.ProducerMessage
	for i, value := range values {
		records = append(records, &sarama.ProducerMessage{Topic: k.name, Key: sarama.StringEncoder(strconv.Itoa(i)), Value: sarama.StringEncoder(value)})
	}
	must(k.t, producer.SendMessages(records))
}

func (k topic) resetOffsets() {
	agenttest.Eventually(k.t, "the group is deleted", func() bool { return k.admin.DeleteConsumerGroup(k.name) == nil })
}

// source returns the start of a config that reads the topic, and puts word in place of "WORD".
func (k topic) source(word string) string {
	return fmt.Sprintf(`
		sources.in = { type = "kafka", brokers = %q, topics = %q, group = %[2]q, channels = "c", interceptors = "fill" }
		interceptors.fill = { type = "search_replace", pattern = "WORD", replacement = %q }
		channels.c.type = "memory"`, kafka.Addr, k.name, word)
}

func TestReprocessingReplacesDocumentsOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	const format = `{"@timestamp":1,"n":%%d,"word":%q}`
	elasticsearch.Do(t, "PUT /_index_template/again", `{"index_patterns":["again-stream"],"data_stream":{}}`)
	for name, c := range map[string]struct{ word, account string }{
		"again-index":  {"mended", "50 events read and 50 delivered"},
		"again-stream": {"wrong", "with 50 more left out as repeated or stale"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := newTopic(t, name)
			k.produce(binary.Numbered(fmt.Sprintf(format, "WORD"), 0, 50))
			to := sink("index = '" + name + "'")
			s := binary.In(t, map[string]string{"agent.toml": k.source("wrong") + to})
			drain(t, s)
			k.resetOffsets()
			s.Write(t, "agent.toml", k.source("mended")+to)
			log := drain(t, s)
			wantDocuments(t, name, binary.Numbered(fmt.Sprintf(format, c.word), 0, 50)...)
			binary.WantText(t, log, c.account)
		})
	}
}

func TestARecordThatIsReadAgainAfterARolloverHasOneDocument(t *testing.T) {
	t.Parallel()
	elasticsearch.Do(t, "PUT /_index_template/rolled", `{"index_patterns":["rolled"],"data_stream":{}}`)
	lines := binary.Numbered(`{"@timestamp":1,"n":%d}`, 0, 100)
	k := newTopic(t, "rolled")
	k.produce(lines[:50])
	s := binary.In(t, map[string]string{"agent.toml": k.source("") + sink("index = 'rolled'")})
	drain(t, s)
	elasticsearch.Do(t, "POST /rolled/_rollover", "")
	elasticsearch.Do(t, "PUT /.ds-rolled-*-000001/_settings?expand_wildcards=all", `{"index.blocks.write":true}`)
	k.produce(lines[50:])
	k.resetOffsets()
	drain(t, s)
	wantDocuments(t, "rolled", lines...)
}

func TestARedeliveryGoesToTheSameDatedIndex(t *testing.T) {
	t.Parallel()
	var stored atomic.Bool
	// The proxy loses the first reply. An index for each millisecond stands for midnight.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := http.Post(elasticsearch.URL+r.URL.RequestURI(), "application/x-ndjson", r.Body)
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		if !stored.Swap(true) {
			<-r.Context().Done()
			return
		}
		_, _ = io.Copy(w, response.Body)
	}))
	t.Cleanup(proxy.Close)
	config := `
		agent.shutdown_timeout = "200ms"
		sources.in = { type = "taildir", paths = "in.log", channels = ["c", "copy"] }
		channels = { c.type = "file", copy.type = "file" }
		sinks.copy = { type = "file", channel = "copy", path = "out", format = "json" }
	` + strings.Replace(sink("index = 'dated-%t'\nformat = 'dynamic'"), elasticsearch.URL, proxy.URL, 1)
	s := binary.In(t, map[string]string{"in.log": binary.Text("once"), "agent.toml": config})
	p := s.Start(t, "run", "agent.toml")
	p.Until("the document is stored", stored.Load)
	p.Stop()
	drain(t, s)
	wantDocuments(t, "dated-", `{"body":"once"}`)
	if copied := binary.Text(s.Finished(t, "out")...); !strings.Contains(copied, `{"headers":{},"body":"once"}`) {
		t.Errorf("the other sink wrote %s", copied)
	}
}

func TestAReplayedChangeNeverUndoesALaterOne(t *testing.T) {
	t.Parallel()
	// The server forgets a deleted document at once, as it otherwise does after a minute.
	elasticsearch.Do(t, "PUT /rows", `{"settings":{"gc_deletes":"0s"},"mappings":{"dynamic":"strict","properties":{
		"key":{"type":"keyword"},"op":{"type":"keyword"},"v":{"type":"long"}}}}`)
	const (
		updated   = `{"key":"updated","v":2}`
		untouched = `{"key":"untouched","v":1,"extra":1}`
	)
	config := func(required string) string {
		return `
			sources.in = { type = "taildir", paths = "in.log", channels = "c", interceptors = ["first", "check"] }
			interceptors.first = { type = "json_extract", headers = { key = "key", op = "op" } }
			interceptors.check = { type = "json_extract", headers.v = "v", required = ` + required + ` }
			channels.c.type = "file"` + sink("index = 'rows'\nid_header = 'key'\naction_header = 'op'")
	}
	s := binary.In(t, map[string]string{"agent.toml": config("true"), "in.log": binary.Text(
		// The index refuses these three.
		`{"key":"updated","v":1,"extra":1}`, `{"key":"deleted","v":1,"extra":1}`, untouched,
		// An interceptor fails these two.
		`{"key":"updated"}`, `{"key":"deleted"}`,
		updated, `{"key":"deleted","v":2,"op":"delete"}`,
	)})
	drain(t, s)
	wantDocuments(t, "rows", updated)
	if got := letters(t, s); len(got) != 5 {
		t.Fatalf("the dead letters are %q", got)
	}

	elasticsearch.Do(t, "PUT /rows/_mapping", `{"dynamic":true}`)
	s.Write(t, "agent.toml", config("false"))
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	drain(t, s)
	wantDocuments(t, "rows", updated, untouched)
}

func TestChangesAreAppliedAfterTheirTopicIsMadeAgain(t *testing.T) {
	t.Parallel()
	k := newTopic(t, "remade")
	k.produce(binary.Numbered(`{"n":%d,"from":"long ago"}`, 0, 50))
	k.produce(binary.Numbered(`{"n":%d,"from":"before"}`, 0, 50))
	s := binary.In(t, map[string]string{"agent.toml": k.source("") + sink("index = 'remade'\nid_header = 'key'\nversion_header = 'offset'")})
	drain(t, s)

	must(t, k.admin.DeleteTopic(k.name))
	k.create()
	after := binary.Numbered(`{"n":%d,"from":"after"}`, 0, 50)
	k.produce(after)
	k.resetOffsets()
	drain(t, s)
	wantDocuments(t, "remade", after...)
}
