//go:build integration

package faults

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestOtherToolsDestinationsAreRefusedWithOurSpelling(t *testing.T) {
	t.Parallel()
	const search = `type = "elasticsearch", urls = "http://127.0.0.1:1", `
	for keys, advice := range map[string]string{
		search + `index = "logs-%{+YYYY.MM.dd}"`:     "write %Y.%m.%d",
		search + `index = "logs-%{[host][name]:x}"`:  "write %{[host][name]:-x}",
		`type = "file", path = "out/{{ app }}"`:      "write %{body.app}",
		`type = "file", path = "s3://bucket/x"`:      "not to s3://",
		`type = "file", path = "hdfs://nn/logs/%Y"`:  `type = "hdfs"`,
		`type = "file", path = "~/logs"`:             "${HOME}",
		`type = "hdfs", path = "hdfs://nn/$HOST/%Y"`: "write %{host}",
	} {
		s := binary.In(t, map[string]string{"agent.toml": `
			sources.in = { type = "stdin", channels = "c" }
			channels.c.type = "memory"
			sinks.out = { channel = "c", ` + keys + ` }`})
		p := s.Start(t, "check", "agent.toml")
		if code := p.Wait(); code != 2 || !strings.Contains(p.Stderr(), advice) {
			t.Errorf("%s: check exited with %d, and should have advised %s", keys, code, advice)
		}
	}
}
