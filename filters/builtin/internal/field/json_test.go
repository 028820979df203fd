package field

import (
	"encoding/json"
	"strings"
	"testing"
)

func pathOf(t *testing.T, text string) Path {
	path, err := ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGet(t *testing.T) {
	const body = ` {"a":{"x":1},"a":{"y":2},"\u0062":[0,{"c":"\n"}],"0":"zero","s":"[1]","n":null}`
	for path, want := range map[string]string{
		"a": `{"x":1}`, "a.y": "2", "b.1.c": "\n", "0": "zero",
		"b.2": "", "b.-1": "", "b.c": "", "s.0": "", "n": "",
	} {
		if got := pathOf(t, path).Get([]byte(body)); string(got) != want || want == "" && got != nil {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

var sets = []struct{ body, path, want string }{
	{`{ }`, "a", `{ "a":7}`},
	{` { "a" : 1 , "b":1.10} `, "a", ` { "a" : 7 , "b":1.10} `},
	{`{"a":1}`, `b\.c.d`, `{"a":1,"b.c":{"d":7}}`},
	{`{"a":"text"}`, "a.b", `{"a":{"b":7}}`},
	{`{"a":[1,2]}`, "a.1", `{"a":[1,7]}`},
	{`{"a":[1]}`, "a.3", `{"a":[1,null,null,7]}`},
	{`{"a":[1]}`, "a.-1", `{"a":[1,7]}`},
	{`{}`, "0.1", `{"0":[null,7]}`},
	{`{}`, `:"*`, `{":\"*":7}`},
	{`{"a":[]}`, "a.b", "the body has no place for the field a.b"},
	{`{}`, "a.100001", "the body has no place for the field a.100001"},
}

func TestSet(t *testing.T) {
	for _, c := range sets {
		got, err := pathOf(t, c.path).Set([]byte(c.body), []byte("7"))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s in %s gives %s, want %s", c.path, c.body, got, c.want)
		}
	}
}

func FuzzWhatIsSetCanBeRead(f *testing.F) {
	for _, c := range sets {
		f.Add(c.body, c.path)
	}
	f.Fuzz(func(t *testing.T, body, text string) {
		text = strings.ToValidUTF8(text, "?") // as a config's text is
		path, err := ParsePath(text)
		if err != nil || CheckObject([]byte(body)) != nil || len(text) > 100 {
			return
		}
		changed, err := path.Set([]byte(body), []byte("7"))
		if err != nil {
			return
		}
		if !json.Valid(changed) || string(path.Get(changed)) != "7" && !strings.Contains(text, "-1") {
			t.Errorf("%s in %s gives %.200s", text, body, changed)
		}
	})
}
