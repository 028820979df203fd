package monitoring

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// feedToCapture ends in the table [monitoring], so that a test can add its keys.
const feedToCapture = `
[sources.in]
type = "feed"
channels = ["main"]
[channels.main]
type = "memory"
capacity = 1000
[sinks.out]
type = "capture"
channel = "main"
[monitoring]
`

func setup(keys string) agenttest.Setup {
	return agenttest.Setup{Config: feedToCapture + keys, Reporters: []func() agent.Reporter{HTTP(nil), Ganglia}}
}

var listening = regexp.MustCompile(`listening.* address=(\S+)`)

// addressOf waits until the agent listens.
func addressOf(t *testing.T, a *agenttest.Agent) string {
	t.Helper()
	agenttest.Eventually(t, "the agent listens", func() bool { return listening.MatchString(a.Log()) })
	return listening.FindStringSubmatch(a.Log())[1]
}

// serve serves a status that the test has made up, and returns the address.
func serve(t *testing.T, status agent.Status) string {
	env := pipeline.NewEnv("monitoring", slog.New(slog.DiscardHandler))
	web := httptest.NewServer(new(server).routes(env, func() agent.Status { return status }))
	t.Cleanup(web.Close)
	return web.Listener.Addr().String()
}

type answer struct {
	code   int
	header http.Header
	body   string
}

func request(t *testing.T, method, target, accept string) answer {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, "http://"+target, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Close = true
	r.Header.Set("Accept", accept)
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(body)}
}

func get(t *testing.T, target string) answer {
	t.Helper()
	return request(t, http.MethodGet, target, "*/*")
}

func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains("\n"+text, "\n"+line+"\n") {
			t.Errorf("this line is missing: %s", line)
		}
	}
	if t.Failed() {
		t.Log(text)
	}
}

func counters(values map[string]int64) (readings []pipeline.Reading) {
	for name, value := range values {
		readings = append(readings, pipeline.Reading{Name: name, Value: value})
	}
	return readings
}
