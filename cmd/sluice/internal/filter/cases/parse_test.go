package cases

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
)

const everyKey = `version = 1
params = { a = 1, b = 1 }

[[case]]
name = "all"
params = { b = 2 }
wasm = { timeout = "5s" }
in = ["""
[[case]]
""", { body_base64 = "/w==", headers = { h = "v" } }, { no_body = true }, { tick = true }]
out = [{ routes = ["b", "a"], headers = {} }]
failed = "why"
dropped = 0
counters = { n = 2 }

[[case]] # [[case]]
refused = "no"
`

func TestParse(t *testing.T) {
	want := []Case{{
		Name: "all", Place: "f:4",
		Keys: harness.Keys{"timeout": "5s", "params": harness.Keys{"a": int64(1), "b": int64(2)}},
		In: []Event{
			{Body: new("[[case]]\n")}, {Body: new("\xff"), Headers: map[string]string{"h": "v"}}, {NoBody: true}, {Action: Action{Tick: true}},
		},
		Out:    []Event{{Routes: []string{"a", "b"}, Headers: map[string]string{}}},
		Failed: []string{"why"}, Dropped: new(int64(0)), Counters: map[string]int64{"n": 2},
	}, {
		Name: "case 2", Place: "f:16", Refused: "no",
		Keys: harness.Keys{"params": harness.Keys{"a": int64(1), "b": int64(1)}},
	}}
	for _, text := range []string{everyKey, "\uFEFF" + strings.ReplaceAll(everyKey, "\n", "\r\n")} {
		if got, err := parse("f", text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const good = "[[case]]\nin = ['a']\nout = ['a']\n"
	for text, want := range map[string]string{
		"version = 2\nnew = 1":     "f:1: this sluice reads version 1",
		"\n[[cases]]":              `f:2: unknown key "cases"`,
		"\ncase = 1":               "f:2: case must be a table under the header [[case]]",
		good + "name = oops":       "f:4: not valid TOML",
		good + "[[case]]\n" + good: "f:4: the case has no events",
		good + "refused = 'no'":    "f:4: a filter that is refused gets no events",
		good + "dropped = '1'":     "f:4: dropped must be a number",
		good + "counters.a = 'b'":  "counters must be a table of whole numbers",

		good + "[[case]]\n\ninput = ['a']\n" + good:           `f:6: unknown key "input"; choose from name, wasm, params, in,`,
		"[[case]]\nin = ['a', 1]\n" + good:                    "f:2: event 2 of in: write a body in quotes",
		"[[case]]\nin = [{ headers = {} }]":                   "f:2: event 1 of in: give one of body,",
		"[[case]]\nin = [{ body = '', no_body = true }]":      "give one of body,",
		"[[case]]\nin = [{ body = '', tick = true }]":         "a tick stands alone",
		"[[case]]\nin = [{ advance = '-1s' }]":                "advance must be a duration",
		"[[case]]\nin = [{ restart = true, advance = '1s' }]": "stands alone",
		"[[case]]\nin = [{ body_base64 = '!' }]":              "body_base64: illegal",
		"[[case]]\nin = [{ body = '', routes = [] }]":         `unknown key "routes"`,
		"[[case]]\nin = 'a'\nout = [{ headers.p = 80 }]":      "f:3: event 1 of out: headers must be a table of strings",
		good + "failed = " + strings.Repeat("[", 1000_000):    "f:4: tables or lists are nested more than 64 deep",
	} {
		if _, err := parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestLoadReadsTheFileThenTheFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, Folder), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cases/b.TOML", "cases/a.toml", "cases/._a.toml", "cases/notes.txt", "cases.toml"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("[[case]]\nin = 'a'\nname = '"+name+"'"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	all, err := Load(dir)
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
	}
	if got := strings.Join(names, " "); err != nil || got != "cases.toml cases/a.toml cases/b.TOML" {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	f.Add("case = [{ in = 1 }, { x = 2 }]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("f", text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("no place in %v", err)
		}
	})
}

func FuzzAnEventInADiffCanBePasted(f *testing.F) {
	for _, text := range []string{"", `{"a":"b\n"}`, "it's \"x\"", "\a\v\x1b\x7f\\a\r\n", "é\u2028", "\xff"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, body, header string) {
		e := Event{Body: &body}
		if utf8.ValidString(header) && header != "" {
			e.Headers = map[string]string{header: header}
			e.Routes = []string{header}
		}
		got, err := parse("f", "[[case]]\nin = 'a'\nout = ["+e.String()+"]")
		if err != nil || !reflect.DeepEqual(got[0].Out, []Event{e}) {
			t.Errorf("%s came back as %v, %v", e, got, err)
		}
	})
}
