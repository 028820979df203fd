package elasticsearch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangingUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func also(url string) func(*sink) {
	return func(s *sink) { s.URLs = append(s.URLs, pipeline.Secret(url)) }
}

func TestStrangeRepliesDeliverAndRejectNothing(t *testing.T) {
	elsewhere := serve(t, accepting(t))
	for _, c := range []struct {
		handler http.HandlerFunc
		cause   string
	}{
		{replying(200, "<html>Sign in</html>"), "not the bulk API's"},
		{replying(200, `{"errors":false}`), "not the bulk API's"},
		{replying(200, `{"items":[{"create":{"status":201}}]}`), "1 items for the 2"},
		{replying(200, strings.Repeat(" ", 2<<20)), "too large"},
		{replying(400, "The plain HTTP request was sent to an HTTPS port"), "400"},
		{replying(500, ""), "500"},
		{replying(429, `{"error":{"type":"circuit_breaking_exception"}}`), "circuit_breaking_exception"},
		{replying(429, `{"error":{"reason":"coordinating_operation_bytes=90, max_coordinating_and_primary_bytes=100"}}`), "429"},
		{replying(502, `{"status":413}`), "502"},
		{hangingUp, "bulk request to http://127.0.0.1"},
		{http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP, "redirects are not followed"},
		{http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, "redirects are not followed"},
	} {
		server := serve(t, c.handler)
		wantPending(t, attempt(t, open(t, server.URL, "logs"), batchOf(numbered(2)...)), 2, c.cause)
		if n := server.requests.Load(); n != 1 {
			t.Errorf("%s: made %d requests, want 1", c.cause, n)
		}
	}
	if elsewhere.requests.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func TestRequestsAreBoundedAndTheServersLimitIsRemembered(t *testing.T) {
	var refusals, items atomic.Int64
	accept := answering(t, func(change) string { items.Add(1); return accepted })
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 8000 {
			t.Errorf("a request of %d bytes exceeds request_bytes", r.ContentLength)
		}
		if r.ContentLength > 3000 {
			refusals.Add(1)
			replying(413, "")(w, r)
			return
		}
		accept(w, r)
	})
	s := open(t, server.URL, "logs", func(s *sink) { s.RequestBytes = 8000 })
	wantDelivered(t, attempt(t, s, batchOf(numbered(500)...)))
	first := refusals.Load()
	wantDelivered(t, attempt(t, s, batchOf(numbered(500)...)))
	if first == 0 || refusals.Load() != first || items.Load() != 1000 {
		t.Errorf("%d refusals, then %d, and %d items; want some, no more, and 1000", first, refusals.Load(), items.Load())
	}
}

func TestNodesTakeTurnsAndADeadOneIsPassedOver(t *testing.T) {
	for _, failure := range []http.HandlerFunc{hangingUp, replying(503, "")} {
		dead := serve(t, failure)
		a := serve(t, accepting(t))
		b := serve(t, accepting(t))
		s := open(t, dead.URL, "logs", also(a.URL), also(b.URL), gzipped)
		wantDelivered(t, attempt(t, s, batchOf(numbered(3)...)))
		s.nodes.all[0].backoffUntil = s.nodes.all[0].backoffUntil.Add(time.Hour)
		for range 10 {
			wantDelivered(t, attempt(t, s, batchOf(numbered(3)...)))
		}
		if got := fmt.Sprint(dead.requests.Load(), a.requests.Load(), b.requests.Load(), s.nodes.down.Load()); got != "1 6 5 1" {
			t.Errorf("requests to each node, and nodes down: %s", got)
		}
	}
}

func TestAServerThatRefusesEveryRequestGetsFewAndBlamesNoEvent(t *testing.T) {
	for _, handler := range []http.HandlerFunc{replying(400, `{"error":{"type":"illegal_argument_exception"}}`), replying(413, "")} {
		server := serve(t, handler)
		s := open(t, server.URL, "logs")
		o := attempt(t, s, batchOf(numbered(5000)...))
		if len(o.Postponed) != 5000 || server.requests.Load() > 40 || s.requestLimit.Load() != int64(s.RequestBytes) {
			t.Errorf("%v after %d requests, whose limit is now %d", &o, server.requests.Load(), s.requestLimit.Load())
		}
	}
}

func TestAnEventThatAFirewallKeepsRefusingIsFound(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`{"n":3}`)) {
			replying(403, "blocked")(w, r)
			return
		}
		accepting(t)(w, r)
	})
	s := open(t, server.URL, "logs")
	b := batchOf(numbered(10)...)
	wantPending(t, attempt(t, s, b), 10, "403")
	s.MaxWait = time.Nanosecond
	wantFate(t, attempt(t, s, b), 1, "suspect after a wait", "403")
}

func TestASilentNodeIsGivenUpWithinTheTimeout(t *testing.T) {
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	s := open(t, silent.URL, "logs", also(serve(t, accepting(t)).URL))
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	must(t, s.Write(ctx, batchOf(event{"x"})))
	if health := fmt.Sprint(s.env.Health.Err()); s.nodes.down.Load() != 1 || !strings.Contains(health, silent.URL+": no answer within") {
		t.Errorf("%d nodes are down, and health says: %s", s.nodes.down.Load(), health)
	}
}

func TestNodesComeBackAtOnceAndTheirPasswordsStayHidden(t *testing.T) {
	var up atomic.Bool
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			hangingUp(w, r)
		}
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "s3/cret" || r.URL.Path != "/es/_bulk" {
			t.Errorf("%s:%s asks for %s", user, password, r.URL.Path)
		}
		accepting(t)(w, r)
	})
	url := strings.Replace(server.URL, "//", "//ann:s3%2Fcret@", 1) + "/es/"
	s := open(t, url, "logs", also(url))
	var log bytes.Buffer
	s.nodes.health = pipeline.NewEnv("search", slog.New(slog.NewTextHandler(&log, nil))).Health

	var outcomes pipeline.Outcomes
	for range 3 {
		outcomes = attempt(t, s, batchOf(event{"x"}))
		wantPending(t, outcomes, 1, server.URL)
	}
	up.Store(true)
	wantDelivered(t, attempt(t, s, batchOf(event{"x"})))
	said := log.String() + outcomes.Error()
	if strings.Contains(said, "cret") || strings.Count(said, "is failing") != 1 || strings.Count(said, "works again") != 1 {
		t.Errorf("want each change of state once, and no password:\n%s", said)
	}
}

func TestAPIKeysAreSentEncoded(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "ApiKey aWQ6a2V5" {
			t.Errorf("authorized as %q", got)
		}
		accepting(t)(w, r)
	})
	for _, key := range []pipeline.Secret{"id:key", "aWQ6a2V5", "aWQ6a2V5\r\n"} {
		wantDelivered(t, attempt(t, open(t, server.URL, "logs", func(s *sink) { s.APIKey = key }), batchOf(event{"x"})))
	}
}
