//go:build integration

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// startMonitored starts an agent that tails one line into a sink with these keys, and serves its health.
func startMonitored(t *testing.T, sink string) (binary.Shell, *binary.Process) {
	s := binary.In(t, map[string]string{"a.log": `{"user":"ann-4111"}` + "\n", "agent.toml": `
		monitoring.listen = "127.0.0.1:0"
		sources.in = { type = "taildir", paths = "a.log", channels = "c", interceptors = "user" }
		interceptors.user = { type = "json_extract", headers.user = "user" }
		channels.c.type = "file"
		sinks.out = { channel = "c", max_backoff = "10ms", ` + sink + ` }`})
	return s, s.Start(t, "run", "agent.toml")
}

func TestMonitoringShowsNothingThatAServerSaidOfAnEvent(t *testing.T) {
	t.Parallel()
	const search = `type = "elasticsearch", index = "logs-%%{user}", urls = %q`
	malformed := func(w http.ResponseWriter, _ *http.Request, _ string) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, "ann-4111\r\n\r\n")
			_ = conn.Close()
		}
	}
	for name, c := range map[string]struct {
		sink, public string
		answer       func(http.ResponseWriter, *http.Request, string)
	}{
		"a refused document": {search, "answered 429", func(w http.ResponseWriter, _ *http.Request, _ string) {
			fmt.Fprint(w, `{"items":[{"create":{"status":429,"error":{"type":"rejected","reason":"no room for ann-4111"}}}]}`)
		}},
		"a refused request": {search, "answered 403 Forbidden", func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"error":{"type":"security_exception","reason":"no access to [logs-ann-4111]"}}`)
		}},
		"no HTTP for the elasticsearch sink": {search, "malformed HTTP", malformed},
		"no HTTP for the http sink":          {`type = "http", url = %q`, "malformed HTTP", malformed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, p := startMonitored(t, fmt.Sprintf(c.sink, serve(t, c.answer)))
			p.AwaitLog("delivery is failing")
			shown := allMonitoring(t, p)
			binary.WantText(t, shown, c.public)
			wantHidden(t, "monitoring", shown, "4111")
			binary.WantText(t, p.Stderr(), "ann-4111")
		})
	}
}

func TestMonitoringShowsNoValueOfARejectedConfig(t *testing.T) {
	t.Parallel()
	s, p := startMonitored(t, `type = "null"`)
	p.AwaitLog("the agent is running")
	s.Append(t, "agent.toml", "\nclusters.login.password = sesame\n")
	s.Run(t, 1, "reload", "data")
	shown := allMonitoring(t, p)
	binary.WantText(t, shown, "agent.toml:7: not valid TOML")
	wantHidden(t, "monitoring", shown, "sesame")
}

func TestASecretInAURLsPathShowsNowhere(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ sink, answer string }{
		"elasticsearch": {`type = "elasticsearch", index = "i", urls = ["%[1]s/s3cret-key", "%[1]s/s3cret-key/"]`,
			`{"error":{"type":"parse_exception","reason":"cannot POST %s"}}`},
		"http": {`type = "http", url = "%s/hooks/s3cret-key?signature=s3cret-sum"`, "cannot POST %s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var status atomic.Int32
			status.Store(http.StatusNotFound)
			url := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
				if strings.Contains(body, "sound") {
					fmt.Fprint(w, `{"items":[{"create":{"status":201}}]}`)
					return
				}
				w.WriteHeader(int(status.Load()))
				fmt.Fprintf(w, c.answer, r.RequestURI)
			})
			s, p := startMonitored(t, fmt.Sprintf(c.sink, url))
			p.AwaitLog("delivery is failing")
			shown := allMonitoring(t, p)
			binary.WantText(t, shown, strings.TrimPrefix(url, "http://"), "404")
			wantHidden(t, "monitoring", shown, "s3cret")

			status.Store(http.StatusBadRequest)
			p.AwaitLog("postponed")
			s.Append(t, "a.log", `{"user":"sound"}`+"\n") // the server takes this, so the other is at fault
			p.AwaitLog("dead-lettered")
			p.Stop()
			letters := s.Run(t, 0, "dlq", "list", "agent.toml").Stdout()
			binary.WantText(t, letters, "cannot POST")
			wantHidden(t, "the dead letter", letters, "s3cret")
			wantHidden(t, "the log", p.Stderr(), "s3cret")
		})
	}
}

func TestTheLogTellsEachNewCauseOfAnOutageOnce(t *testing.T) {
	t.Parallel()
	const each = 10
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		switch n := requests.Add(1); {
		case n <= each:
			panic(http.ErrAbortHandler) // hangs up
		case n <= 2*each:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	_, p := startMonitored(t, fmt.Sprintf(`type = "http", url = %q`, url))
	p.AwaitLog("delivery works again")
	if got := strings.Count(p.Stderr(), "401 Unauthorized"); got != 1 {
		t.Errorf("the second cause was logged %d times", got)
	}
}
