package lines

import (
	"os"
	"slices"
	"strings"
	"testing"
)

var languages = []string{"java", "python", "go"}

// tracesOf returns what small programs in a language have printed.
func tracesOf(t testing.TB, language string) (traces []string) {
	file, err := os.ReadFile("testdata/" + language + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for trace := range strings.SplitSeq(string(file), "====\n") {
		traces = append(traces, strings.TrimRight(trace, "\n"))
	}
	return traces
}

func wantEvents(t *testing.T, rule *Multiline, input string, want ...string) {
	t.Helper()
	got, _ := read(text(t, 1<<20, "", rule), input, 0, 64)
	if !slices.Equal(got.bodies, want) || got.failed != nil {
		t.Errorf("got  %q, and %q failed\nwant %q", got.bodies, got.failed, want)
	}
}

func TestAPresetMakesOneEventOfEachTrace(t *testing.T) {
	for _, language := range languages {
		for _, preset := range [][]string{{language}, languages} {
			for _, between := range [][]string{nil, {"2026-01-02 03:04:05 INFO served"}, {"INFO: one", "plain", "  indented", "INFO: two"}} {
				var events []string
				for _, trace := range tracesOf(t, language) {
					events = append(append(events, trace), between...)
				}
				wantEvents(t, &Multiline{Preset: preset}, strings.Join(events, "\n"), events...)
			}
		}
	}
}

func TestAPresetLeavesOtherLinesAlone(t *testing.T) {
	for _, events := range [][]string{
		{"java.lang.NullPointerException", "served", "served again"},
		{"panic: nothing follows", "served"},
		{"INFO started", "a.b.Fault: x\n\tat a.B.c(B.java:1)", "served"},
		{"ERROR unrelated", "Exception in thread \"main\" a.Fault\n\tat a.B.c(B.java:1)"},
		{"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1", "served"},
		{"http: panic serving\ngoroutine 5 [running]:\nmain.f()\n\t/a.go:1 +0x1", "served (twice)"},
		slices.Concat([]string{"a.Fault: x"}, slices.Repeat([]string{"served"}, 3*maxDoubtful)),
	} {
		wantEvents(t, &Multiline{Preset: languages}, strings.Join(events, "\n"), events...)
	}
}

func TestAnEndPatternClosesAnEvent(t *testing.T) {
	begin := mustCompile(`^BEGIN`)
	end := mustCompile(`END`)
	const input = "BEGIN 1\nstep\n\nEND 1\nloose\nloose too\nBEGIN 2\nBEGIN 3 END\nlast\n"
	wantEvents(t, &Multiline{Start: begin, End: end}, input,
		"BEGIN 1\nstep\n\nEND 1", "loose", "loose too", "BEGIN 2", "BEGIN 3 END", "last")
	wantEvents(t, &Multiline{End: end}, input, "BEGIN 1\nstep\n\nEND 1", "loose\nloose too\nBEGIN 2\nBEGIN 3 END", "last")
	wantEvents(t, &Multiline{End: mustCompile(`^$`)}, "a\nb\r\n\r\n\nc\n", "a\nb", "c")
}

func TestAnEventIsSentAtItsEndWithoutWaiting(t *testing.T) {
	f := follow(text(t, 99, "", &Multiline{End: mustCompile(`;$`)}))
	f.write("select\n1;\n")
	f.want(t, "select\n1;")
}

// FuzzMultiline checks that no line is lost, and that a restart changes nothing.
func FuzzMultiline(f *testing.F) {
	for _, language := range languages {
		f.Add(strings.Join(tracesOf(f, language), "\nplain\n"), false)
	}
	f.Add("x\nB\n\ny\nE\nz", true)
	f.Fuzz(func(t *testing.T, input string, patterns bool) {
		input = "first\n" + strings.ReplaceAll(input, "\r", "")
		c := text(t, len(input), "", &Multiline{Preset: languages})
		if patterns {
			c.Multiline = &Multiline{Start: mustCompile(`^B`), End: mustCompile(`E`)}
		}
		all, resumes := read(c, input, 0, 50)
		nonEmpty := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }) }
		if !slices.Equal(nonEmpty(strings.Join(all.bodies, "\n")), nonEmpty(input)) {
			t.Fatalf("got %q", all.bodies)
		}
		for _, from := range resumes {
			i, _ := slices.BinarySearch(all.offsets, from)
			if rest, _ := read(c, input, from, 1000); !slices.Equal(rest.bodies, all.bodies[i:]) {
				t.Fatalf("from %d got %q, want %q", from, rest.bodies, all.bodies[i:])
			}
		}
	})
}

func TestTheRecordsOfOtherLogsDoNotJoinATraceback(t *testing.T) {
	const traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1"
	const record = "2026-01-02 03:04:07 INFO served"
	for _, line := range []string{
		`127.0.0.1 - - [02/Jan/2026 03:04:06] "GET /a HTTP/1.1" 200 -`, `::1 - - [02/Jan/2026:03:04:06 +0000] "GET /a HTTP/1.1" 200 5`,
		`[pid: 7|app: 0] host [Fri Jan  2 03:04:06 2026] GET /a`, `GET /a 200`, `{"event":"served"}`, `web_1 | 2026-01-02T03:04:06Z up`,
		`app.views - INFO - served`, `worker [INFO] served`,
	} {
		for _, trace := range []string{traceback, "2026-01-02 03:04:05 ERROR failed\n" + traceback} {
			events := []string{trace, line, line, record}
			wantEvents(t, &Multiline{Preset: []string{"python"}}, strings.Join(events, "\n"), events...)
		}
	}
}

func TestAPatternMayUseGroksNames(t *testing.T) {
	events := []string{"2026-01-02 03:04:05 a\n at 1", "2026-01-02T03:04:06Z b\n at 2"}
	for _, rule := range []*Multiline{
		{Start: mustCompile(`^%{TIMESTAMP_ISO8601} `)}, {Continuation: mustCompile(`^ %{WORD:w}`)}, {End: mustCompile(`at %{INT}$`)},
	} {
		wantEvents(t, rule, strings.Join(events, "\n"), events...)
	}
}
