package containerlog

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	const rest = `"stream":"stdout","time":"1970-01-01T00:00:01Z"}`
	for line, want := range map[string]string{
		"1970-01-01T00:00:01.000000002Z stdout F  a b ":  `1000000002 stdout " a b " false`,
		"1970-01-01T01:00:01.5+01:00 stderr P:other a":   `1500000000 stderr "a" true`,
		"1970-01-01T00:00:01Z stdout F":                  `1000000000 stdout "" false`,
		`{"log":"\u003ca\u003e\n",` + rest:               `1000000000 stdout "<a>" false`,
		`{"log":"a","attrs":{"tag":"x"},` + rest + "\r":  `1000000000 stdout "a" true`,
		`{"log":"` + "\xe2\x82" + `",` + rest:            `1000000000 stdout "\xe2\x82" true`,
		"1970-01-01T00:00:01Z stdout Failed to start":    "",
		"1970-01-01T00:00:01Z stdin F a":                 "",
		"yesterday stdout F a":                           "",
		`{"log":"a\n","level":"info",` + rest:            "",
		`{"log":"a\n",` + rest + "more":                  "",
		`{"log":"a\n","stream":"stdout"}`:                "",
		`{"log":"a\n","stream":"stdout","time":"1970-01`: "",
		"": "",
	} {
		got := ""
		if e, ok := new(Parser).Parse([]byte(line)); ok {
			got = fmt.Sprintf("%d %s %q %t", e.Time.UnixNano(), e.Stream, e.Text, e.Partial)
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", line, got, want)
		}
	}
}

func TestNamesIn(t *testing.T) {
	id := strings.Repeat("0a", 32)
	web := Names{"shop", "web-1.a", "log-agent"}
	for path, want := range map[string]Names{
		"/var/log/pods/shop_web-1.a_0a-1b/log-agent/0.log":               web,
		"/host/shop_web-1.a_0a-1b/log-agent/12.log.20260102-030405.gz":   web,
		"/var/log/containers/web-1.a_shop_log-agent-" + id + ".log":      web,
		"/var/lib/docker/containers/" + id + "/" + id + "-json.log.1.gz": {Container: id},
		"/srv/a_b_c/logs/app.log":                                        {},
		"/srv/my_own_app-server.log":                                     {},
	} {
		if got := NamesIn(path); got != want {
			t.Errorf("%s gave %+v, want %+v", path, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a\t\"é\"\n")
	f.Add(`{"log":"\ud800","time":""}`)
	f.Fuzz(func(t *testing.T, text string) {
		var p Parser
		p.Parse([]byte(text))
		NamesIn(text)
		line, _ := json.Marshal(map[string]any{"log": text, "stream": "stderr", "time": time.Unix(1, 2)})
		e, ok := p.Parse(line)
		want, whole := strings.CutSuffix(text, "\n")
		if !ok || e.Partial == whole || utf8.ValidString(text) && string(e.Text) != want {
			t.Errorf("%s gave %+v", line, e)
		}
	})
}
