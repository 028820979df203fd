package http

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSinkSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func sinkSetup(keys string) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "http", channel = "c", max_backoff = "5ms", ` + keys + ` }`}
}

// postAll sends events through a sink to a server that answers with status, and returns the requests it accepted.
func postAll(t *testing.T, keys string, status func(body string) int, events ...agenttest.Event) (a *agenttest.Agent, accepted []string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Header.Get("Content-Encoding") == "gzip" {
			r.Body, _ = gzip.NewReader(r.Body)
		}
		body, _ := io.ReadAll(r.Body)
		code := status(string(body))
		if code == http.StatusOK {
			accepted = append(accepted, fmt.Sprintf("%s %s %s|%s", r.Method, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), body))
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
		fmt.Fprint(w, "about ", string(body))
	}))
	defer server.Close()
	a = agenttest.Start(t, sinkSetup(keys+`, url = "`+server.URL+`/s3cret"`))
	a.Feed("in", events...)
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	return a, accepted
}

func TestSinkFormats(t *testing.T) {
	events := []agenttest.Event{{Body: "a", Headers: map[string]string{"k": `"`}}, {Body: "b\nc"}, {Body: "\xff"}}
	for keys, c := range map[string]struct {
		want     []string
		rejected int
	}{
		`token = "t", compression = "gzip"`: {[]string{"POST text/plain Bearer t|a\n\xff\n"}, 1},
		`format = "json", username = "u", password = "p"`: {[]string{
			"POST application/json Basic dTpw|" + `[{"headers":{"k":"\""},"body":"a"}` + "\n" + `,{"headers":{},"body":"b\nc"}` + "\n]"}, 1},
		`format = "blob", content_type = "x/y"`: {[]string{"POST x/y |a", "POST x/y |b\nc", "POST x/y |\xff"}, 0},
	} {
		a, got := postAll(t, keys, func(string) int { return http.StatusOK }, events...)
		if !slices.Equal(got, c.want) || len(a.DeadLetters()) != c.rejected {
			t.Errorf("%s: the server got %q, and the dead letters are %+v", keys, got, a.DeadLetters())
		}
	}
}

func TestSinkBlamesOnlyTheEventThatTheServerRefuses(t *testing.T) {
	faults := []int{http.StatusUnauthorized, http.StatusFound, http.StatusTooManyRequests, http.StatusServiceUnavailable}
	a, got := postAll(t, `format = "lines"`, func(body string) (status int) {
		switch {
		case strings.Contains(body, "bad"):
			return http.StatusBadRequest
		case strings.Contains(body, "d\n") && len(faults) > 0:
			status = faults[0]
			faults = faults[1:]
			return status
		}
		return http.StatusOK
	}, agenttest.Lines("a", "b", "bad", "c", "d", "e")...)

	if all := strings.ReplaceAll(strings.Join(got, ""), "POST text/plain |", ""); all != "a\nb\nc\nd\ne\n" || len(faults) > 0 {
		t.Errorf("the server got %q", got)
	}
	if letters := a.DeadLetters(); len(letters) != 1 || !strings.HasSuffix(letters[0].Reason, "answered 400 Bad Request: ‹about bad›") {
		t.Errorf("the dead letters are %+v", letters)
	}
	if log := a.Log(); strings.Contains(log, "s3cret") || strings.Contains(log, "about") || !strings.Contains(log, "302 Found") {
		t.Errorf("the log is\n%s", log)
	}
}

func TestSinkMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		`url = "host/s3cret"`:                            "not a URL",
		`url = "http://u:s3cret@h"`:                      "move them to username and password",
		`url = "http://h", tls = {}`:                     "use https://",
		`url = "http://h", headers = { A = "s3cret\n" }`: `the header "A" has a line break`,
		`url = "http://h", token = "t", username = "u"`:  "give either",
	} {
		if err := fmt.Sprint(agenttest.Check(t, sinkSetup(keys))); !strings.Contains(err, want) || strings.Contains(err, "s3cret") {
			t.Errorf("%s: %s", keys, err)
		}
	}
}

func TestSinkFindsAnEventThatAlwaysCrashesTheServer(t *testing.T) {
	a, got := postAll(t, `max_wait = "20ms"`, func(body string) int {
		if strings.Contains(body, "bad") {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}, agenttest.Lines("a", "bad", "b")...)
	if all := strings.ReplaceAll(strings.Join(got, ""), "POST text/plain |", ""); all != "a\nb\n" || len(a.DeadLetters()) != 1 {
		t.Errorf("the server got %q, and the dead letters are %+v", got, a.DeadLetters())
	}
}
