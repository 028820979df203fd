package template

import (
	"net/url"
	"path"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNames(t *testing.T) {
	x := parse(t, "%{h}").PathExpander(Clock{})
	for value, want := range map[string]string{
		"web-1.example": "web-1.example", "café 1": "café 1", "": "%empty", "%empty": "%25empty", ".": "%2E", "..": "%2E.",
		"../a": "%2E.%2Fa", `C:\a`: "C%3A%5Ca", "a\x00\n\xff": "a%00%0A%FF",
	} {
		if got := expand(t, x, event("h", value)); got != want {
			t.Errorf("%q gave %q, want %q", value, got, want)
		}
	}
	long := strings.Repeat("é", 500)
	a := expand(t, x, event("h", long+"a"))
	b := expand(t, x, event("h", long+"b"))
	if a == b || len(a) > maxName {
		t.Errorf("long values gave %q and %q", a, b)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"", ".", "..", "/etc", "a\x00", strings.Repeat("é/", 200)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		got := expand(t, parse(t, "base/%{h}/.%{h}").PathExpander(Clock{}), event("h", value))
		names := strings.Split(got, "/")
		if len(names) != 3 || path.Clean(got) != got || !utf8.ValidString(got) || strings.ContainsAny(got, "\x00\\:") {
			t.Fatalf("%q gave %q", value, got)
		}
		back, _ := url.PathUnescape(names[1])
		if len(names[1]) > maxName || back != value && value != "" && !strings.Contains(got, hashMark) {
			t.Errorf("%q gave %q", value, got)
		}
	})
}
