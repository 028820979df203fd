package template

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestMain(m *testing.M) {
	hostFQDN = func() string { return "agent.example" }
	m.Run()
}

func event(headers ...string) pipeline.Event {
	e := pipeline.NewBatch().Add(nil)
	for pair := range slices.Chunk(headers, 2) {
		e.SetHeader(pair[0], []byte(pair[1]))
	}
	return e
}

func parse(t testing.TB, text string) (parsed Template) {
	t.Helper()
	if err := parsed.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func expand(t *testing.T, x *Expander, e pipeline.Event) string {
	t.Helper()
	out, err := x.Append(nil, e)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestEscapes(t *testing.T) {
	host, _ := os.Hostname()
	e := event("timestamp", "1709622489123", "app", "a/b", "blank", "")
	for text, want := range map[string]string{
		"":                       "",
		"%Y %y %m %d %j":         "2024 24 03 05 065",
		"%H %I %M %S":            "07 07 08 09",
		"%n %e %k %l":            "3 5 7 7",
		"%a %A %b %B %p":         "Tue Tuesday Mar March AM",
		"%c|%D|%z":               "Tue Mar 5 07:08:09 2024|03/05/24|+0000",
		"%s %t 100%%":            "1709622489 1709622489123 100%",
		"%{app}-%{blank}-":       "a/b--",
		"%{no:-x}%{blank:-y}":    "xy",
		"%{app:-x}%{no:-}":       "a/b",
		"%[LocalHost] %[fqdn] 1": host + " agent.example 1",
	} {
		if got := expand(t, parse(t, text).Expander(Clock{}), e); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestWeeksBelongToTheirOwnYear(t *testing.T) {
	x := parse(t, "%G.%V %g").Expander(Clock{})
	for day, want := range map[string]string{
		"2021-01-01": "2020.53 20", "2021-01-03": "2020.53 20", "2021-01-04": "2021.01 21", "2024-12-30": "2025.01 25", "2024-03-05": "2024.10 24",
	} {
		if got := expand(t, x, event("timestamp", day+"T23:59:59Z")); got != want {
			t.Errorf("%s gave %q, want %q", day, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a%q": `"%q"`, "%é": `"%é"`, "50%": "lone %", "%{a": "not closed", "%{a/%{b}": "not closed", "%{}": "name",
		"%Y.%V": "write %G", "%{body..a}": "path", "%{[@metadata][a]}": "headers.name",
		"%{ a }": "spaces", "%[host]/x": `"%[host]"`, "%[IP": `"%[IP"`, strings.Repeat("a", 5000): "4096",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v, want %s", text, err, want)
		}
	}
	if err := new(Zone).UnmarshalText([]byte("Mars/Olympus")); err == nil {
		t.Error("an unknown zone was accepted")
	}
}

func TestOtherToolsSpellingsAreRefusedWithOurs(t *testing.T) {
	for text, want := range map[string]string{
		"logs-%{+YYYY.MM.dd}":      "write %Y.%m.%d",
		"%{+yyyy/MM/dd-HH}":        "write %Y/%m/%d-%H",
		"%{+xxxx.ww}":              "write %G.%V",
		"%{{YYYY.ww}}":             "write %G.%V",
		"logs-%Y.%W":               "write %V",
		"logs-%{{yyyy.MM}}":        "write %Y.%m",
		"%{[fields.app]:other}":    "write %{[fields.app]:-other}",
		"logs-{{ app }}-%Y":        "write %{body.app}",
		"{{.kubernetes.pod_name}}": "write %{body.kubernetes.pod_name}",
		"<logs-{now/d}>":           "write time escapes",
		"<l-{now/M{yyyy.MM|UTC}}>": "write %Y.%m",
		"$kubernetes['pod_name']":  "write %{body.kubernetes.pod_name}",
		"/var/log/$HOST/":          "write %{host}",
		"logs-%F":                  "write %Y-%m-%d",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	for text, want := range map[string]string{"%$HOST": "$HOST", "%%{+x}": "%{+x}", "{a}$1": "{a}$1", "%{now}": "y"} {
		e := event("now", "y")
		if got := expand(t, parse(t, text).Expander(Clock{}), e); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestEventAtFault(t *testing.T) {
	x := parse(t, "%Y/%{app}").Expander(Clock{})
	if out, err := x.Append([]byte("kept"), event()); string(out) != "kept" || err == nil || !strings.Contains(err.Error(), `"app"`) {
		t.Errorf("missing header: %q, %v", out, err)
	}
	for _, stamp := range []string{"", "noon", "1.5", "1709622489123456789", "2024-03-05 07:08:09"} {
		if _, err := x.Append(nil, event("app", "a", "timestamp", stamp)); err == nil || !strings.Contains(err.Error(), `"timestamp"`) {
			t.Errorf("timestamp %q: %v", stamp, err)
		}
	}
}

func TestPresentWithoutTimestamp(t *testing.T) {
	before := time.Now().UnixMilli()
	got, _ := strconv.ParseInt(expand(t, parse(t, "%t").Expander(Clock{}), event()), 10, 64)
	if got < before || got > time.Now().UnixMilli() {
		t.Errorf("got %d, which is not the present", got)
	}
}

func TestZonesAndRounding(t *testing.T) {
	for _, c := range []struct {
		zone        string
		round       time.Duration
		stamp, want string
	}{
		{"utc", 0, "-1", "12-31 23:59:59 +0000"},
		{"UTC", 10 * time.Second, "2024-03-05T07:08:19.5+01:00", "03-05 06:08:10 +0000"},
		{"UTC", 7 * time.Minute, "2024-03-05T07:08:09Z", "03-05 07:07:00 +0000"},
		{"Asia/Kolkata", time.Hour, "2024-03-05T07:08:09Z", "03-05 12:00:00 +0530"},
		{"Europe/Paris", 24 * time.Hour, "2024-03-31T12:00:00Z", "03-31 00:00:00 +0100"},
		{"Europe/Paris", time.Hour, "2024-10-27T00:30:00Z", "10-27 02:00:00 +0200"},
		{"Europe/Paris", time.Hour, "2024-10-27T01:30:00Z", "10-27 02:00:00 +0100"},
		{"America/Sao_Paulo", 24 * time.Hour, "2018-11-04T15:00:00Z", "11-04 01:00:00 -0200"},
	} {
		clock := Clock{Round: c.round}
		if err := clock.TimeZone.UnmarshalText([]byte(c.zone)); err != nil {
			t.Fatal(err)
		}
		x := parse(t, "%m-%d %H:%M:%S %z").Expander(clock)
		expand(t, x, event("timestamp", "0")) // must not linger in the cache
		if got := expand(t, x, event("timestamp", c.stamp)); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestDescribes(t *testing.T) {
	if text, ok := parse(t, "a%%b").Constant(); !ok || text != "a%b" {
		t.Errorf("Constant = %q, %v", text, ok)
	}
	varying := parse(t, "%{a}%{b:-x}%{a}")
	if _, ok := varying.Constant(); ok || varying.Timed() || !slices.Equal(varying.Names(), []string{"a", "b"}) {
		t.Errorf("constant %v, timed %v, headers %q", ok, varying.Timed(), varying.Names())
	}
}

func TestNoAllocation(t *testing.T) {
	x := parse(t, "logs/%Y-%m-%d/%{app}/%t").PathExpander(Clock{Round: time.Hour})
	events := []pipeline.Event{
		event("timestamp", "1709622489123", "app", strings.Repeat("/", 500)),
		event("timestamp", "2020-03-05T07:08:09Z", "app", "web"),
	}
	var buf []byte
	allocations := testing.AllocsPerRun(100, func() {
		for _, e := range events {
			buf, _ = x.Append(buf[:0], e)
		}
	})
	if allocations > 0 || string(buf) != "logs/2020-03-05/web/1583392089000" || x.Base() != len("logs/2020-03-05/") {
		t.Errorf("%v allocations for %s, base %d", allocations, buf, x.Base())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`%{body["a}"][0]:-x}%G%V%{[a][b]}`, "0")
	f.Add("a/%Y%%%{h:-x}%[IP]%t", "1709622489123")
	f.Fuzz(func(t *testing.T, text, stamp string) {
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		out, err := parsed.Expander(Clock{Round: 5 * time.Hour}).Append(nil, event("timestamp", stamp))
		if constant, ok := parsed.Constant(); ok && (err != nil || string(out) != constant) {
			t.Errorf("constant %q expands to %q, %v", constant, out, err)
		}
	})
}
