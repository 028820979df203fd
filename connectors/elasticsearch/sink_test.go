package elasticsearch

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

func TestConfigMistakes(t *testing.T) {
	url := func(text pipeline.Secret) func(*sink) { return func(s *sink) { s.URLs[0] = text } }
	index := func(text string) func(*sink) { return func(s *sink) { must(t, s.Index.UnmarshalText([]byte(text))) } }
	for _, c := range []struct {
		option func(*sink)
		want   string
	}{
		{func(s *sink) { s.URLs = nil }, `"urls": is empty`},
		{url("localhost:9200"), `"urls": entry 1 is not of the form`},
		{url("ann:hunter2@localhost:9200"), `"urls": entry 1`},
		{url("http://ann:hunter2/x@localhost"), `"urls": entry 1`},
		{url("http://ann:12/hunter2@localhost"), `"urls": entry 1`},
		{url("http://ann:12?hunter2@localhost"), `"urls": entry 1`},
		{url("http://ann:12#hunter2@localhost"), `"urls": entry 1`},
		{func(s *sink) { s.TLS = new(tlsconfig.Client) }, "use https://"},
		{func(s *sink) {
			s.URLs[0] = "http://ann:hunter2@localhost"
			s.APIKey = "k"
		}, "remove one"},
		{func(s *sink) {
			s.Username = "ann"
			s.APIKey = "hunter2"
		}, `"api_key": cannot be used with`},
		{func(s *sink) { s.APIKey = "ApiKey hunter2" }, `"api_key": holds a blank`},
		{func(s *sink) { s.Password = "hunter2" }, "needs a username"},
		{func(s *sink) { s.Username = "ann" }, "needs a password"},
		{index(""), `"index": the index name is empty`},
		{index("logs,%{app}"), "must not contain ','"},
		{index("_%{app}"), "must not start with '_'"},
		{index(".."), "more than dots"},
		{func(s *sink) {
			s.Format = "dynamic"
			s.Headers = []string{"a"}
		}, "already stores every header"},
		{func(s *sink) { s.Headers = []string{"a", "a"} }, "listed twice"},
		{func(s *sink) { s.TextField = "" }, `"text_field"`},
		{func(s *sink) {
			s.AutoID = true
			s.IDHeader = "key"
		}, `"auto_id"`},
		{func(s *sink) { s.Action = "update" }, "needs id_header"},
		{func(s *sink) { s.ActionHeader = "op" }, "needs id_header"},
		{func(s *sink) { s.VersionHeader = "offset" }, "needs id_header"},
		{func(s *sink) {
			s.IDHeader = "key"
			s.VersionHeader = "offset"
			s.Action = "update"
		}, `needs action = "index"`},
		{func(s *sink) {
			s.DataStream = true
			s.Action = "index"
		}, `only the action "create"`},
	} {
		s := configured(t, unusedURL, "logs")
		c.option(s)
		if got := fmt.Sprint(s.Check(pipeline.Env{})); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %s in it and no secret", got, c.want)
		}
	}
}

func TestEventsThatCanNeverPassAreNotSent(t *testing.T) {
	server := serve(t, accepting(t))
	s := open(t, server.URL, "%{to}", keyed, func(s *sink) { s.VersionHeader = "v" })
	for reason, change := range map[string]event{
		"the index name is empty":   {"to", ""},
		"the limit is 255":          {"to", strings.Repeat("a", 256)},
		"printable UTF-8":           {"to", "a\nb"},
		"must not contain '<'":      {"to", "<logs-{now}>"},
		"may start it with a dot":   {"to", ".security"},
		"id, is missing or empty":   {"key", ""},
		"is none of create":         {"op", "upsert"},
		"cannot be used with":       {"op", "update"},
		"not a whole number":        {"v", "-1"},
		"a whole number below 2^63": {"v", "9223372036854775808"},
	} {
		bad := append(event{"{}", "to", "logs", "key", "a", "v", "1"}, change...)
		wantRejected(t, attempt(t, s, batchOf(bad)), map[int]string{0: reason})
	}
	if n := server.requests.Load(); n > 0 {
		t.Errorf("made %d requests", n)
	}
}

// accessLog returns n JSON events of 250 bytes, and a server that takes them without reading them.
func accessLog(t testing.TB, n int) (*pipeline.Batch, *fake) {
	b := pipeline.NewBatch()
	b.Share("host", []byte("web1"))
	b.Share("timestamp", []byte("1709622489000"))
	for i := range n {
		b.Add(fmt.Appendf(nil, `{"ip":"10.1.%03d.%03d","time":"2024-03-05T07:08:09Z","method":"GET","path":"/api/v1/items/%07d",`+
			`"status":200,"bytes":%d,"referer":"https://example.com/catalogue/start","agent":"Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox"}`,
			i%251, i%241, i*7919%9999991, 10000+i*31%80000))
	}
	stored := strings.Replace(accepted, "logs", "logs-2024.03.05", 1)
	reply := []byte(`{"items":[` + strings.Repeat(`{"create":`+stored+"},", n))
	reply = append(bytes.TrimSuffix(reply, []byte(",")), "]}"...)
	return b, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(reply)
	})
}

var modes = map[string]func(*sink){
	"plain": func(*sink) {},
	"gzip":  gzipped,
	"stamped": func(s *sink) {
		s.Headers = []string{"host"}
		s.DataStream = true
	},
	"keyed":    func(s *sink) { s.IDHeader = "host" },
	"logstash": func(s *sink) { s.Format = "logstash" },
}

func TestWriteAllocatesNothingPerEvent(t *testing.T) {
	const events = 3000
	b, server := accessLog(t, events)
	for name, option := range modes {
		s := open(t, server.URL, "logs-%Y.%m.%d", option)
		if n := testing.AllocsPerRun(3, func() { must(t, s.Write(t.Context(), b)) }); n > events/5 {
			t.Errorf("%s: %.0f allocations for %d events", name, n, events)
		}
	}
}

// BenchmarkWrite includes the HTTP server's side of each request.
func BenchmarkWrite(b *testing.B) {
	const events = 5000
	batch, server := accessLog(b, events)
	for name, option := range modes {
		b.Run(name, func(b *testing.B) {
			s := open(b, server.URL, "logs-%Y.%m.%d", option)
			b.ReportAllocs()
			for b.Loop() {
				must(b, s.Write(b.Context(), batch))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}
