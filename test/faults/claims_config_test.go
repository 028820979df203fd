//go:build integration

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const fromStdin = `
	sources.in = { type = "stdin", channels = "c" }
	channels.c.type = "memory"
`

func TestASecretFileCanStandForAFiltersParam(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"hidden": "/hidden\n", "agent.toml": `
		sources.in = { type = "stdin", channels = "c", interceptors = "parse" }
		interceptors.parse = { type = "wasm", module = "parse.wasm", params.drop_path = { file = "hidden" } }
		channels.c.type = "memory"
		sinks.out = { type = "console", channel = "c" }`})
	s.Append(t, "parse.wasm", s.Read(t, binary.Checkout("cmd/sluice/internal/demo/parse.wasm")))
	for _, path := range []string{"/hidden", "/shown"} {
		s.Stdin += `10.0.0.1 - - [05/Mar/2024:07:08:09 +0000] "GET ` + path + ` HTTP/1.1" 200 5 "-" "curl"` + "\n"
	}
	out := s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()
	binary.WantText(t, out, "/shown")
	wantHidden(t, "the output", out, "/hidden")
}

func TestASecretFileCanStandForAUsername(t *testing.T) {
	t.Parallel()
	logins := make(chan string, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request, _ string) {
		user, password, _ := r.BasicAuth()
		logins <- user + ":" + password
	})
	s := binary.In(t, map[string]string{"user": "ann\r\n", "password": "${not expanded}", "agent.toml": fromStdin + `
		sinks.out = { type = "http", channel = "c", url = "` + url + `", username.file = "user", password.file = "password" }`})
	s.Stdin = "line\n"
	s.Run(t, 0, "run", "agent.toml", "--drain")
	if got := <-logins; got != "ann:${not expanded}" {
		t.Errorf("the server saw %q", got)
	}
}

func TestAMistakeNeverQuotesTheSecretsOfAURL(t *testing.T) {
	t.Parallel()
	config := fromStdin + `
		sources.topics = { type = "kafka", channels = "c", topics = "t", zookeeper = "zk://ann:s3cret@127.0.0.1:1/s3cret" }
		sources.queue = { type = "jms", channels = "c", queue = "q", brokers = "${URL}" }
	`
	for i, keys := range []string{
		`type = "kafka", topic = "t", brokers = "${URL}"`,
		`type = "kafka", topic = "t", brokers = "s3cret@127.0.0.1:1"`,
		`type = "hbase", table = "t", column_family = "d", zookeeper = "127.0.0.1:1,${URL}"`,
		`type = "avro", address = "${URL}"`,
		`type = "thrift", address = "${URL}"`,
		`type = "hdfs", path = "${URL}"`,
		`type = "elasticsearch", index = "i", urls = "${URL}"`,
		`type = "http", url = "${URL}"`,
		`type = "null", timeout = "${URL}"`,
	} {
		config += fmt.Sprintf("sinks.s%d = { channel = 'c', %s }\n", i, keys)
	}
	s := binary.In(t, map[string]string{"agent.toml": config})
	s.Env = []string{"URL=https://s3cret:s3cret,s3cret@127.0.0.1:1/s3cret?key=s3cret"}
	said := s.Run(t, 2, "check", "agent.toml").Stderr()
	wantHidden(t, "check", said, "s3cret")
	binary.WantText(t, said, `source "topics"`, `source "queue"`)
	for i := range 9 {
		binary.WantText(t, said, fmt.Sprintf(`sink "s%d"`, i))
	}
}

func TestCheckGivesUpOnAFileFullOfMistakes(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	for i := range 90_000 {
		fmt.Fprintf(&config, "k%d=1\n", i)
	}
	s := binary.In(t, map[string]string{"agent.toml": config.String()})
	said := s.Run(t, 2, "check", "agent.toml").Stderr()
	binary.WantText(t, said, `agent.toml:1: unknown key "k0"`, "only the first 100 mistakes are listed")
}

func TestWhenRefusesOtherToolsSpellings(t *testing.T) {
	t.Parallel()
	config := func(when string) binary.Shell {
		return binary.In(t, map[string]string{"agent.toml": `
			sources.in = { type = "stdin", channels = "c", interceptors = ["level", "drop"] }
			interceptors.level = { type = "json_extract", headers.level = "level" }
			interceptors.drop = { type = "regex_filter", pattern = "level", action = "drop", when = ` + when + ` }
			channels.c.type = "memory"
			sinks.out = { type = "console", channel = "c" }`})
	}
	said := config(`{ level = "!DEBUG" }`).Run(t, 2, "check", "agent.toml").Stderr()
	binary.WantText(t, said, `agent.toml:4: interceptor "drop": key "when.level"`, `when = 'headers.level != "DEBUG"'`)

	s := config(`{ level = ["INFO", '\!DEBUG'] }`)
	s.Stdin = `{"level":"INFO"}` + "\n" + `{"level":"!DEBUG"}` + "\n" + `{"level":"DEBUG"}` + "\n"
	binary.SameLines(t, "the output", binary.Lines(s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), []string{`{"level":"DEBUG"}`})
}
