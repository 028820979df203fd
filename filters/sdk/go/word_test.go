package sluice

import (
	"strconv"
	"strings"
	"testing"
)

func TestLeapingFindsWhatWalkingDoes(t *testing.T) {
	decoys := []string{
		`"a":1`, `"a":"key"`, `"keys":"k"`, `"ke":"\"key\":0"`, `"a":{"key":0}`, `"a":["key"]`,
		`"k\u0065y":0`, `"key" : 0`, `"a":"}"`, `"a":1},{"b":2`, `"a_é":"¢"`,
	}
	for _, decoy := range decoys {
		for pad := range 2 * wordSize {
			j := JSON(`{"pad":"` + strings.Repeat("k", pad) + `",` + decoy + `,"key":7,"last":8}`)
			for _, key := range []string{"key", "k", "a", "", ",", `a":1,"key`} {
				got := j.leapToMember(1, key)
				want := j.member(1, key)
				if got < len(j) && got != want {
					t.Errorf("%s in %s: leapt to %d, walked to %d", key, j, got, want)
				}
			}
		}
	}
	if j := JSON(`{"a_é":"keys","key":7,"last":8}`); j.leapToMember(1, "key") >= len(j) {
		t.Errorf("no leap in %s", j)
	}
}

func TestIntMatchesTheStandardLibrary(t *testing.T) {
	for _, text := range []string{"0", "007", "-", "-1", "1e3", "999999999999999999", "9223372036854775808"} {
		got, ok := JSON(text).Int()
		if want, err := strconv.ParseInt(text, 10, 64); ok != (err == nil) || ok && got != want {
			t.Errorf("%s: got %d, %v", text, got, ok)
		}
	}
}

func TestAppendJSONStringEscapesAtEveryOffset(t *testing.T) {
	for special, escaped := range map[string]string{"": "", `"`: `\"`, `\`: `\\`, "\x1f": `\u001f`, "\x80": "\ufffd"} {
		for i := range 20 * 20 {
			before := strings.Repeat("a", i/20)
			after := strings.Repeat("z", i%20)
			room := []byte(strings.Repeat("#", 64))
			AppendJSONString(room[:1], []byte(before+special+after))
			got := strings.TrimRight(string(room), "#")
			want := `#"` + before + escaped + after + `"`
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
