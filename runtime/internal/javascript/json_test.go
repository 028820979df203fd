package javascript

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

func TestHasLongNumber(t *testing.T) {
	for text, want := range map[string]bool{
		`[9007199254740991,-0.30000000000000004,1.50000000000000000000,1e21,0e999]`: false,
		`{"9007199254740993":"\"9007199254740993"}`:                                 false,

		`9007199254740992`: true, `[-9007199254740993]`: true, `0.1000000000000000000001`: true, `1e400`: true, `1e-400`: true,
	} {
		if hasLongNumber([]byte(text)) != want {
			t.Errorf("%s does not give %v", text, want)
		}
	}
}

// No text may cause a panic, and a member of valid JSON must be what encoding/json finds.
func FuzzSkimming(f *testing.F) {
	f.Add(` {"a": [1, {"b":"]\""}], "\u0062" : 2.5e1 }`, "b")
	f.Add(`{"a":[[],"x`, "a.1")
	f.Add(`2026-12-25T10:00:00.5+01:00`, "")
	f.Fuzz(func(t *testing.T, text, path string) {
		got, _ := cutValue(follow([]byte(text), []byte(path)))
		hasLongNumber([]byte(text))
		parseTime(text)

		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &members) != nil || path == "" || strings.ContainsAny(path, ".\ufffd") {
			return
		}
		if _, repeats := new(jsonscan.RepeatFinder).Find([]byte(text)); !repeats && !bytes.Equal(got, members[path]) {
			t.Errorf("got %s, want %s", got, members[path])
		}
	})
}
