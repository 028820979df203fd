package template

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
)

func withBody(body string, headers ...string) pipeline.Event {
	e := event(headers...)
	e.SetBody([]byte(body))
	return e
}

func TestFields(t *testing.T) {
	e := withBody("\uFEFF"+` {"app":"first", "user":{"id":12345678901234567890,"ok":true}, "tags":["a",{"b":"c"}], "a.b":"dotted",
		"x}:-y":"odd", "blank":"", "none":null, "\u0061pp":"sh\u006fp", "both":"field"}`+"\r\n", "app", "header", "body.both", "named")
	for text, want := range map[string]string{
		"%{body.app} %{app} %{headers.app}":         "shop header header",
		`%{[app]} %{body["app"]} %{headers["app"]}`: "shop shop header",
		"%{body.user.id} %{[user][ok]}":             "12345678901234567890 true",
		"%{body.tags[0]}%{[tags][1][b]}":            "ac",
		`%{body["a.b"]} %{body["x}:-y"]:-z}`:        "dotted odd",
		"<%{body.blank}> %{body.blank:-b}":          "<> b",
		"%{body.none:-n} %{[no][such]:-m}":          "n m",
		"%{body.user:-o} %{body.app.x:-s}":          "o s",
		"%{body.tags[2]:-i} %{body.tags.b:-j}":      "i j",
		`%{body.both} %{body["both"]}`:              "named field",
	} {
		if got := expand(t, parse(t, text).Expander(Clock{}), e); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAFieldStaysWithinOneNameOfAPath(t *testing.T) {
	x := parse(t, "out/%{body.a}/%{body.b}").PathExpander(Clock{})
	got := expand(t, x, withBody(`{"a":"\u002e.\/etc","b":""}`))
	if got != "out/%2E.%2Fetc/%empty" || x.Base() != len("out/") {
		t.Errorf("got %q with the base %d", got, x.Base())
	}
}

func TestAMissingFieldIsExplained(t *testing.T) {
	for _, c := range []struct{ text, body, want string }{
		{"%{body.app}", `{"other":"secret"}`, "missing or null; write %{body.app:-fallback}"},
		{"%{body.app.name}", `{"app":"secret"}`, "missing or null"},
		{"%{body.app}", `{"app":["secret"]}`, "an object or an array"},
		{"%{body.app}", `{"app":"secret",`, "not a JSON object"},
		{"%{body.app}", `{"app":"secret"} more`, "not a JSON object"},
		{"%{body.app}", ``, "not a JSON object"},
		{"%{headers.app}", `{"app":"secret"}`, `no header "app"`},
		{"%{app}", `{"app":"secret"}`, "write %{body.app} for the body's field"},
	} {
		_, err := parse(t, c.text).Expander(Clock{}).Append(nil, withBody(c.body))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s of %q gave %v, want %q", c.text, c.body, err, c.want)
		}
	}
}

func TestSharedHeadersDoNotMakeFieldsAlike(t *testing.T) {
	b := pipeline.NewBatch()
	b.Share("app", []byte("web"))
	first := b.Add([]byte(`{"app":"a"}`))
	second := b.Add([]byte(`{"app":"b"}`))
	for text, want := range map[string]bool{"%{app}%Y": true, "%{headers.app}": true, "%{body.app}": false, "%{[app]}": false, "%{body}": false} {
		if got := parse(t, text).Expander(Clock{}).Alike(first, second); got != want {
			t.Errorf("%s: alike is %t", text, got)
		}
	}
}

func TestFieldsAllocateNothing(t *testing.T) {
	x := parse(t, "%{body.a.b}-%{body.c:-d}-%G.%V").PathExpander(Clock{})
	e := withBody(`{"a":{"b":"w\u0065b"}}`, "timestamp", "0")
	var name []byte
	allocations := testing.AllocsPerRun(10, func() { name, _ = x.Append(name[:0], e) })
	if allocations > 0 || string(name) != "web-d-1970.01" {
		t.Errorf("%v allocations for %s", allocations, name)
	}
}

func FuzzFieldIsWhatTheStandardLibraryReads(f *testing.F) {
	f.Add(`{"a":"x","\u0061":"y\n"}`)
	f.Add(`{"a":"x"} {`)
	x := parse(f, "%{body.a}").Expander(Clock{})
	f.Fuzz(func(t *testing.T, body string) {
		got, err := x.Append(nil, withBody(body))
		var object map[string]any
		_ = json.Unmarshal([]byte(body), &object) // only an object fills it
		want, isText := object["a"].(string)
		if isText && utf8.ValidString(body) && (err != nil || string(got) != want) {
			t.Errorf("%q gave %q, %v; want %q", body, got, err, want)
		}
	})
}

func BenchmarkField(b *testing.B) {
	x := parse(b, "app-%{body.app}-%Y.%m.%d").Expander(Clock{})
	e := withBody("{"+strings.Repeat(`"path":"/api/v1/items/1234567","status":200,`, 9)+`"app":"shop"}`, "timestamp", "1709622489123")
	var name []byte
	for b.Loop() {
		name, _ = x.Append(name[:0], e)
	}
}
