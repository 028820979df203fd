package sluice

import (
	"encoding/json"
	"testing"
	"time"
)

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b\u00e9":"x\n"}]}`), "a.1.bé")
	f.Add([]byte("a long enough \x00\x1f\"\\ \xff\xe2\x82 é"), "")
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		value := JSON(text).Get(path)
		value.Text()
		if json.Valid(text) && value != nil && !json.Valid(value) {
			t.Errorf("Get gives %q", value)
		}
		quoted := AppendJSONString(nil, text)
		if got := JSON(quoted).Get("").Text(); !json.Valid(quoted) || string(got) != string([]rune(string(text))) {
			t.Errorf("%q reads back as %q", quoted, got)
		}
	})
}

func FuzzParseTime(f *testing.F) {
	f.Add("2024-02-29T13:30:00.25+01:30")
	f.Add("29/Feb/2024:07:00:00 -0500")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseTime([]byte(text))
		for _, layout := range []string{time.RFC3339Nano, "02/Jan/2006:15:04:05 -0700"} {
			want, err := time.Parse(layout, text)
			if _, offset := want.Zone(); err != nil || want.Format(layout) != text || max(offset, -offset) >= 24*3600 {
				continue
			}
			if !ok || got != want.UnixMilli() {
				t.Errorf("got %d, %v; want %d", got, ok, want.UnixMilli())
			}
		}
	})
}
