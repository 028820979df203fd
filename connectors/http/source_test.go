package http

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSourceSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

type answer struct {
	status int
	header http.Header
	text   string
}

func answerOf(response *http.Response) answer {
	text, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}
}

// postTo sends a request, with a header such as "Name: value" unless that is empty.
func postTo(t *testing.T, a *listentest.Agent, header, body string) answer {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, "http://"+a.Address+"/any//path?team=a%20b", strings.NewReader(body))
	if name, value, ok := strings.Cut(header, ": "); ok {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answerOf(response)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestSourceFormats(t *testing.T) {
	for _, c := range []struct {
		format, header, body string
		want                 []string
		headers              map[string]string
	}{
		{"json", "", "\ufeff" + `[{"headers": {"k": "v"}, "body": "a"}, {"body": "b"}]`, []string{"a", "b"}, map[string]string{"k": "v"}},
		{"json", "Content-Encoding: GZIP", gzipped(`[{"body":`) + gzipped(`"a"}]`), []string{"a"}, nil},
		{"json", "Content-Type: application/json; charset=ISO-8859-1", "[{\"body\": \"\xe9\"}]", []string{"é"}, nil},
		{"ndjson", "", "\ufeff{\"a\": 1}\r\n\r\n[2]", []string{`{"a": 1}`, "[2]"}, nil},
		{"lines", "", "a\r\n\n\xffb", []string{"a", "\xffb"}, nil},
		{"lines", "Content-Type: text/plain; charset=UTF-16", "\x00a\x00\n\x00b", []string{"a", "b"}, nil},
		{"blob", "Content-Type: image/png", "\xff\xfe\x00\n", []string{"\xff\xfe\x00\n"}, map[string]string{"team": "a b", "Content-Type": "image/png"}},
	} {
		a := listentest.Start(t, Source, "format = '"+c.format+"'", "")
		if got := postTo(t, a, c.header, c.body); got.status != 200 || got.text != "" {
			t.Fatalf("%+v: %+v", c, got)
		}
		if got := a.Await("out", len(c.want)); !slices.Equal(agenttest.Bodies(got), c.want) || !maps.Equal(got[0].Headers, c.headers) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestSourceRefusalsNameTheCauseAndStoreNothing(t *testing.T) {
	const zip = "Content-Encoding: gzip"
	long := strings.Repeat("x", 101)
	whole := gzipped("[{}]")
	for _, c := range []struct {
		format, header, body string
		status               int
		why                  string
	}{
		{"json", "", `[{"body": "secret"}, {"secret"]`, 400, "event 2"},
		{"ndjson", "", "secret\nsecret\n", 400, "event 1: it is not valid JSON"},
		{"json", zip, "[{}]", 400, "gzip"},
		{"json", zip, whole[:len(whole)-2], 400, "unexpected EOF"},
		{"lines", zip, whole[:len(whole)-2], 400, "unexpected EOF"},
		{"json", "Content-Encoding: br", "[{}]", 415, "gzip"},
		{"json", "Content-Type: text/plain; charset=martian", "[{}]", 415, "martian"},
		{"json", "", `[{"body": "` + long + `"}]`, 413, "event 1: it is larger"},
		{"lines", "", long, 413, "event 1: it is larger"},
		{"blob", "", long, 413, "max_event_size"},
		{"lines", "", strings.Repeat("\n", 5000), 413, "max_request_size"},
		{"json", zip, gzipped("[{}" + strings.Repeat(" ", 1<<20) + "]"), 413, "max_request_size"},
		{"lines", "", strings.Repeat("a\n", 11), 413, "can ever hold"},
	} {
		a := listentest.Start(t, Source, "max_event_size = '100B'\nmax_request_size = '4KiB'\nformat = '"+c.format+"'", "capacity = 10")
		got := postTo(t, a, c.header, c.body)
		if got.status != c.status || !strings.Contains(got.text, c.why) || a.Component("in").In != 0 || strings.Contains(a.Log(), "secret") {
			t.Errorf("%s %.30q: got %+v, and %d events", c.format, c.body, got, a.Component("in").In)
		}
	}
}

func TestSourceDeadLettersABadEventWholeAndTakesTheRest(t *testing.T) {
	long := strings.Repeat("x", 101)
	for format, bad := range map[string][]string{
		"json":   {`"a"`, `{"message": "a"}`, `{"body": {}}`, `{"headers": {"k": []}}`, "{\"body\": \"\xe9\"}", `{"body": "` + long + `"}`},
		"ndjson": {"{", "\"\xe9\"", `"` + long + `"`},
		"lines":  {long},
	} {
		good := `{"body": "\ud83d"}`
		body := strings.Join(slices.Concat([]string{good}, bad, []string{good}), "\n")
		if format == "json" {
			body = "[" + strings.ReplaceAll(body, "\n", " ,\n ") + "]"
		}
		a := listentest.Start(t, Source, "max_event_size = '100B'\nformat = '"+format+"'", "")
		if got := postTo(t, a, "", body); got.status != 200 || len(a.Await("out", 2)) != 2 {
			t.Fatalf("%s: got %+v", format, got)
		}
		var letters []string
		for _, letter := range a.DeadLetters() {
			letters = append(letters, letter.Body)
		}
		if !slices.Equal(letters, bad) {
			t.Errorf("%s: the dead letters are %q", format, letters)
		}
	}
}

func TestSourceCredentials(t *testing.T) {
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	tried := []string{"bearer t0k", basic("ann:pw"), "", "Bearer ", "Bearer t0", "Bearer pw", basic("ann:p"), basic("bob:pw"), basic(":")}
	for keys, right := range map[string][]string{
		"token = 't0k'":                                    tried[:1],
		"username = 'ann'\npassword = 'pw'":                tried[1:2],
		"token = 't0k'\nusername = 'ann'\npassword = 'pw'": tried[:2],
	} {
		a := listentest.Start(t, Source, keys, "")
		for _, credentials := range tried {
			got := postTo(t, a, "Authorization: "+credentials, "[{}]")
			refused := got.status == 401 && got.header.Get("WWW-Authenticate") != ""
			if want := slices.Contains(right, credentials); want && got.status != 200 || !want && !refused {
				t.Errorf("%s, given %q: %+v", keys, credentials, got)
			}
		}
	}
	for keys, want := range map[string]string{"token = ''": "empty", "username = 'ann'": "a password", "password = 'pw'": "a username"} {
		if err := agenttest.Check(t, listentest.Setup(Source, keys, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}

func TestSourceTLS(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("agent")
	a := listentest.Start(t, Source, fmt.Sprintf("tls = { cert_file = %q, key_file = %q }", cert, key), "")
	config, err := (&tlsconfig.Client{CAFile: ca.File, ServerName: "agent"}).Config()
	if err != nil {
		t.Fatal(err)
	}
	const request = "POST / HTTP/1.0\r\nContent-Length: 4\r\n\r\n[{}]"
	secure := tls.Client(a.Dial(), config)
	a.Write(secure, request)
	got := answerOn(t, secure)
	plain := answerOn(t, a.Dial(request))
	if got.status != 200 || plain.status != 400 {
		t.Errorf("with TLS %+v, and without %+v", got, plain)
	}
}
