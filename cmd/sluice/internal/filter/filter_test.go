package filter

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const passing = "[[case]]\nname = 'Parses'\nin = '" + logLine + "'\nout = '" + logJSON + "'\n"

func TestBadCalls(t *testing.T) {
	empty := t.TempDir()
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"new", empty}, "choose a language with --lang: rust, go"},
		{[]string{"new", "--lang", "cobol", empty}, `there is no SDK for "cobol"; choose from rust, go`},
		{[]string{"new", "--lang", "go", folder(t, "")}, "cases.toml: file already exists, so nothing was written"},
		{[]string{"build", empty}, "is not a filter project"},
		{[]string{"run"}, "expected: sluice filter run SCRIPT|MODULE"},
		{[]string{"run", "absent.wasm"}, "name a script, a .wasm file or a filter's folder"},
		{[]string{"run", "filter.go"}, `"module"`},
		{[]string{"run", module, "--param", "a"}, "--param takes name=value"},
		{[]string{"run", module, "--header", "a"}, "--header takes name=value"},
		{[]string{"run", module, "--file", "a=absent.csv"}, "absent.csv"},
		{[]string{"run", module, "--set", "timeout"}, "--set takes key=value"},
		{[]string{"run", module, "--set", "args=[1"}, `--set "args=[1": `},
		{[]string{"run", module, "--set", "timeuot=1s"}, `did you mean "timeout"?`},
		{[]string{"bench", module}, "there are no events to measure"},
		{[]string{"bench", module, "--input", "absent.log"}, "absent.log"},
		{[]string{"bench", module, "--input", "-"}, "has no lines"},
		{[]string{"bench", module, "--time", "0s"}, "--time must be more than 0"},
		{[]string{"release"}, "expected: sluice filter release"},
	} {
		sluice("", c.args...).expect(t, 2, "", c.want)
	}
	sluice("", "test", module).expect(t, 1, "", "there are no cases")
}

func TestTest(t *testing.T) {
	dir := folder(t, passing+"[[case]]\nname = \"a\\u001b[2J\"\nin = 'bad'\nout = 'bad'\nfailed = 'expected'")
	place := filepath.Join(dir, "cases.toml")
	sluice("", "test", dir).expect(t, 1, `ok   Parses
FAIL a\x1b[2J (`+place+`:5)
     out, from number 1:
     - "bad"
`, "1 of 2 cases failed")
	sluice("", "test", dir, "--case", "parses").expect(t, 0, "ok   Parses\n1 case passed\n", "")
	sluice("", "test", dir, "--case", "other").expect(t, 1, "", `no case has "other" in its name`)
	if got := sluice("", "test", dir, "--set", "on_error=pass"); !strings.Contains(got.stdout, "failed, from number 1:") {
		t.Errorf("--set did not reach the filter: %+v", got)
	}
}

func TestTestNeedsGoodCases(t *testing.T) {
	sluice("", "test", t.TempDir()).expect(t, 1, "", "there are no cases")
	sluice("", "test", folder(t, "# later")).expect(t, 1, "", "there are no cases")
	sluice("", "test", folder(t, passing+"fails = 1")).expect(t, 2, "", `cases.toml:5: unknown key "fails"`)
	sluice("", "test", folder(t, passing+"wasm.timeout = 'soon'")).expect(t, 2, "", `cases.toml:1: key "timeout"`)
}

func TestBench(t *testing.T) {
	const figures = `^time +[1-9]\d* ns/event\n.*\nmemory +[1-9][\d.]* [KM]iB at most, with 0 resets\nevents +1,000 in \(\d+ bytes each\), `
	dir := folder(t, "[[case]]\nin = 'bad'\nfailed = ''\n"+passing+"params.drop_path = '/a'")
	for stdin, want := range map[string]string{
		"":                  "0 out, 1,000 dropped, 0 failed",
		logLine + "\nbad\n": "500 out, 0 dropped, 500 failed",
	} {
		if got := sluice(stdin, "bench", dir, "--time", "1ns"); !regexp.MustCompile(figures + want).MatchString(got.stdout) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
