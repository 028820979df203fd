//go:build integration

package listeners

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// curl posts a body, and returns the answer's text followed by its status.
func curl(t *testing.T, port, body string, args ...string) string {
	t.Helper()
	return run(t, body, "curl", append([]string{
		"--disable", "--noproxy", "*", "--silent", "--show-error", "--max-time", "120", "--write-out", "%{http_code}",
		"--data-binary", "@-", "http://127.0.0.1:" + port + "/events",
	}, args...)...)
}

func TestCurl(t *testing.T) {
	p := binary.In(t, map[string]string{"agent.toml": `
		sources.in = { type = "http", listen = ":0", channels = "c", token = "t0k", username = "ann", password = "pw" }
		channels.c.type = "memory"
		sinks.out = { type = "console", channel = "c" }`}).Start(t, "run", "agent.toml")
	port := portOf(p, "tcp")
	huge := "[" + strings.Repeat(" ", 20<<20) + "]"
	for _, c := range []struct{ body, args, want string }{
		{`[{"headers": {"k": "v"}, "body": "one"}]`, "--user ann:pw", "200"},
		{run(t, `[{"body": "two"}]`, "gzip"), "--oauth2-bearer t0k -H Content-Encoding:gzip", "200"},
		{`[{"body": "three"}]`, "--user ann:pw --anyauth -H Transfer-Encoding:chunked", "200"},
		{`[{"body": "no"}]`, "--user ann:guess", "wrong\n401"},
		{`{"body": "no"}`, "--user ann:pw", "\"blob\"\n400"},
		{huge, "--user ann:pw", "smaller ones\n413"},
		{run(t, huge, "gzip"), "--user ann:pw -H Content-Encoding:gzip", "smaller ones\n413"},
	} {
		if got := curl(t, port, c.body, strings.Fields(c.args)...); !strings.HasSuffix(got, c.want) {
			t.Errorf("curl %s: got %q, want %q", c.args, got, c.want)
		}
	}
	p.Stop()
	binary.SameLines(t, "the events", binary.Lines(p.Stdout()), []string{"one", "two", "three"})
}

func TestWhatWasAnsweredWith200SurvivesAKill(t *testing.T) {
	const config = `
		sources.in = { type = "http", listen = ":0", channels = "c", format = "lines" }
		channels.c = { type = "file", capacity = 500 }
		sinks.out = { type = "file", channel = "c", path = "%s" }`
	// A sink whose directory is under a file is down.
	s := binary.In(t, map[string]string{"down.toml": fmt.Sprintf(config, "down.toml/out"), "up.toml": fmt.Sprintf(config, "out")})
	var want []string
	for life := range 5 {
		p := s.Start(t, "run", "down.toml")
		for i := range 100 {
			want = append(want, fmt.Sprintf("event %d of life %d", i, life))
		}
		got := curl(t, portOf(p, "tcp"), strings.Join(want[100*life:], "\n"))
		p.Kill()
		if got != "200" {
			t.Fatalf("got %q", got)
		}
	}
	p := s.Start(t, "run", "down.toml")
	if got := curl(t, portOf(p, "tcp"), "one too many"); !strings.HasSuffix(got, "503") {
		t.Errorf("with a full channel: %q", got)
	}
	p.Kill()
	s.Run(t, 0, "run", "up.toml", "--drain")
	binary.SameLines(t, "the events", s.Finished(t, "out"), want)
}
