package e2e

import "testing"

func TestBuiltInsMixWithAWasmFilter(t *testing.T) {
	s := withParser(t, map[string]string{
		"owners.csv": "\uFEFFarea,team\r\ncart,shop\r\n",
		"access.log": `192.0.2.1 - - [02/Jan/2026:03:04:05 +0100] "GET /cart/7?token=abc HTTP/1.1" 200 5 "-" "curl"
192.0.2.2 - - [02/Jan/2026:03:04:06 +0100] "GET /cart/8 HTTP/1.1" 200 5 "-" "bot"
`,
		"agent.toml": `
[sources.access]
type = "taildir"
paths = "access.log"
interceptors = ["humans", "mask", "parse", "status", "time", "area", "owner", "tier"]
channels = "events"

[interceptors]
humans = { type = "regex_filter", pattern = '"bot"$', action = "drop" }
mask = { type = "search_replace", pattern = '(?<=\?)(?<name>token)=\w+', replacement = '$${name}=x' }
parse = { type = "wasm", module = "parse.wasm" }
status = { type = "json_extract", headers = { code = "status" } }
time = { type = "date", from_field = "time", formats = "HTTPDATE", to_field = "time" }
area = { type = "grok", from_field = "path", patterns = '^/%{WORD:area}' }
owner = { type = "lookup", file = "owners.csv", from_header = "area", key_column = "area", headers = { team = "team" } }
tier = { type = "static", headers = { tier = "edge" }, when = { code = "200" } }

[channels.events]
type = "memory"

[sinks.out]
type = "file"
channel = "events"
path = "out/%{team}-%{tier}-%Y"
`,
	})
	s.Run(t, 0, "run", "agent.toml", "--drain")
	const want = `{"ip":"192.0.2.1","time":"2026-01-02T02:04:05.000Z","method":"GET","path":"/cart/7?token=x",` +
		`"status":200,"bytes":5,"referer":"-","agent":"curl"}`
	if got := s.Finished(t, "out/shop-edge-2026"); len(got) != 1 || got[0] != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
