package monitoring

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

func TestMetricsFormatFollowsAccept(t *testing.T) {
	const (
		flume    = "application/json;charset=utf-8"
		text     = "text/plain; version=0.0.4"
		protobuf = "application/vnd.google.protobuf"
	)
	address := serve(t, agent.Status{})
	for _, c := range []struct{ path, accept, want string }{
		{"/metrics", "", flume},
		{"/Metrics", "*/*", flume},
		{"/metrics", "application/json, text/plain, */*", flume},
		{"/metrics", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", flume},
		{"/metrics", `;;,text/plain;version="`, flume},
		{"/metrics", "text/plain;version=0.0.4;q=1,*/*;q=0.1", text},
		{"/metrics", "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1", text},
		{"/metrics", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited;q=0.7,text/plain;version=0.0.4;q=0.3", protobuf},
		{"/metrics/prometheus", "application/json", text},
	} {
		got := request(t, http.MethodGet, address+c.path, c.accept)
		if format := got.header.Get("Content-Type"); got.code != http.StatusOK || !strings.HasPrefix(format, c.want) {
			t.Errorf("%s with %q: %d %s, want %s", c.path, c.accept, got.code, format, c.want)
		}
	}
}

func TestOtherPathsGoToThePageButNoOtherMethods(t *testing.T) {
	var pages atomic.Int32
	s := setup(`listen = "0"`)
	s.Reporters[0] = HTTP(func(status func() agent.Status) http.Handler {
		pages.Add(1)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path, len(status().Components)) })
	})
	address := addressOf(t, agenttest.Start(t, s))
	if !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("a bare port listens on %s", address)
	}
	if got := get(t, address+"/").body + get(t, address+"/App.js").body; got != "/3/App.js3" || pages.Load() != 1 {
		t.Errorf("%d pages said %q", pages.Load(), got)
	}
	for _, path := range []string{"/", "/metrics", "/metrics/prometheus", "/healthz"} {
		for method, want := range map[string]int{"HEAD": 200, "POST": 405, "DELETE": 405, "TRACE": 405, "OPTIONS": 405} {
			if got := request(t, method, address+path, ""); got.code != want {
				t.Errorf("%s %s: %d, want %d", method, path, got.code, want)
			}
		}
	}
	if got := get(t, serve(t, agent.Status{})+"/"); got.code != http.StatusNotFound || !strings.Contains(got.body, "/metrics") {
		t.Errorf("with no page: %+v", got)
	}
}

func TestHealthNamesTheFailingSinkUntilItRecovers(t *testing.T) {
	a := agenttest.Start(t, setup(`listen = "0"`))
	address := addressOf(t, a)
	await := func(path string, code int, body string) {
		agenttest.Eventually(t, path+" says "+body, func() bool {
			got := get(t, address+path)
			return got.code == code && got.body == body
		})
	}
	await("/healthz", 200, "ok\n")
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { return errors.New("disk full") })
	a.Feed("in", agenttest.Lines("one")...)
	await("/healthz", 503, "unwell\nsink \"out\": disk full\n")
	await("/readyz", 200, "ok\nsink \"out\": disk full\n")
	a.Intercept("out", nil)
	await("/healthz", 200, "ok\n")
}

func TestAProblemIsOneLineOfText(t *testing.T) {
	got := get(t, serve(t, agent.Status{Problems: []status.Problem{
		{Kind: pipeline.KindInterceptor, Name: "parse", Source: "in", Reason: "one\ntwo\r\x1b[2J\u009b\u202eé"},
	}})+"/readyz")
	if want := "not ready\ninterceptor \"parse\" of source \"in\": one; two  [2J  é\n"; got.code != 503 || got.body != want {
		t.Errorf("%d %q, want %q", got.code, got.body, want)
	}
}

func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func wantClosed(t *testing.T, what string, conn net.Conn) {
	t.Helper()
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%s stays open", what)
	}
}

func TestConnectionsAreLimitedAndDoNotDelayAStop(t *testing.T) {
	a := agenttest.Start(t, setup("listen = '0'\nmax_connections = 1\nrequest_timeout = '1h'"))
	first := dial(t, addressOf(t, a))
	wantClosed(t, "a connection past the limit", dial(t, addressOf(t, a)))
	if !strings.Contains(a.Log(), "raise max_connections") {
		t.Error("the log does not name the limit")
	}
	if err := a.Stop(); err != nil {
		t.Error(err)
	}
	wantClosed(t, "a connection to a stopped agent", first)
}

func TestAnUnfinishedRequestIsCutOff(t *testing.T) {
	conn := dial(t, addressOf(t, agenttest.Start(t, setup("listen = '0'\nrequest_timeout = '50ms'"))))
	fmt.Fprint(conn, "GET /metrics HTTP/1.1\r\n")
	wantClosed(t, "an unfinished request", conn)
}

func TestATakenPortIsReportedAndTriedAgain(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	a := agenttest.Start(t, setup(fmt.Sprintf("listen = %q", taken.Addr())))
	agenttest.Eventually(t, "health shows the port", func() bool {
		return strings.Contains(fmt.Sprint(a.Status().Problems), "address already in use")
	})
	a.Feed("in", agenttest.Lines("one")...)
	a.Await("out", 1)
	_ = taken.Close()
	agenttest.Eventually(t, "all is well", func() bool { return get(t, addressOf(t, a)+"/healthz").code == http.StatusOK })
}

func TestNothingRunsUnlessConfigured(t *testing.T) {
	a := agenttest.Drain(t, setup(""))
	if listening.MatchString(a.Log()) || len(a.Status().Problems) > 0 {
		t.Errorf("problems: %v", a.Status().Problems)
	}
}

func TestConfigMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		`listen = "localhost"`:                                   `key "listen": write a host and a port`,
		`listen = "70000"`:                                       "up to 65535",
		`lisen = "41414"`:                                        `did you mean "listen"`,
		`ganglia = {}`:                                           "hosts",
		`ganglia = { hosts = [] }`:                               "hosts",
		`ganglia = { hosts = "gmond" }`:                          `"gmond" is not a host and a port`,
		`ganglia = { hosts = ["a:1", "b:0"] }`:                   `"b:0" is not a host and a port`,
		`ganglia = { hosts = "a:1,b:2" }`:                        `"a:1,b:2" is not a host and a port`,
		`ganglia = { hosts = "a:1", interval = "1ms" }`:          "100ms",
		`ganglia = { hosts = "a:1", protocol = "3.2" }`:          `unknown value "3.2"`,
		"ganglia.hosts = [" + strings.Repeat(`"a:1",`, 65) + "]": "at most 64",
	} {
		if err := agenttest.Check(t, setup(keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", keys, err, want)
		}
	}
	if err := agenttest.Check(t, setup("listen = 41414\nganglia.hosts = '[::1]:8649'")); err != nil {
		t.Error(err)
	}
}
