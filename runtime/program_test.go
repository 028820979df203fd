package runtime

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// styles are the ways in which the program reads and writes.
var styles = []string{"flush", "buffer", "slurp"}

func newProgramRig(t testing.TB, args ...string) rig {
	r := newRig(t)
	r.Module = pipeline.Path(programPath)
	r.Args = args
	return r
}

func TestProgramAnswersLines(t *testing.T) {
	long := strings.Repeat("long", 50_000)
	for _, style := range append(styles, "once") {
		r := newProgramRig(t, style).open()
		for range 2 {
			b := batchOf("ok 1", "drop", "", "\xff\x00", "ends in\r", "say crlf\r", "say \r", "a\nb", long, "ok 2")
			b.Add(nil).SetHeader("h", []byte("v"))
			result := r.apply(b)
			expect(t, describe(b), "child 1", "", "\xff\x00", "ends in\r", "crlf", long, "child 2", "(missing) h=v")
			if f := result.Failures; len(f) != 1 || f[0].Index != 7 || !strings.Contains(f[0].Reason, `format = "json"`) {
				t.Errorf("%s failed %v", style, f)
			}
		}
		if n := r.metric("wasm_resets"); n != 0 {
			t.Errorf("%s cost %d instances", style, n)
		}
	}
}

func TestProgramThatFlushesLivesOnWhileIdle(t *testing.T) {
	r := newProgramRig(t, "flush")
	r.Timeout = shortTimeout
	expect(t, r.open().run("tally", "tally"), "1", "2")
	t.Parallel()
	time.Sleep(shortTimeout * 11 / 10) // the test is that this time does not count
	expect(t, r.run("tally"), "3")
}

func TestProgramThatBuffersIsStartedForWholeRounds(t *testing.T) {
	var log bytes.Buffer
	r := newProgramRig(t, "buffer")
	r.env.Log = slog.New(slog.NewTextHandler(&log, nil))
	expect(t, r.open().run(numbered("ok", 5000)...), numbered("child", 5000)...)
	if strings.Count(log.String(), "flush its stdout") != 1 || strings.Contains(log.String(), "for each event") {
		t.Errorf("the log is %s", &log)
	}
	// These answers depend on their neighbours, so nothing ties them to their events but a run for each.
	expect(t, r.run(slices.Repeat([]string{"tally"}, 6)...), slices.Repeat([]string{"1"}, 6)...)
	if !strings.Contains(log.String(), "for each event") {
		t.Errorf("the log is %s", &log)
	}
}

// hide returns a body to which the program gives this answer.
func hide(answer string) string {
	return "<<" + strings.Trim(fmt.Sprintf("%d", []byte(answer)), "[]") + ">>"
}

func TestProgramAnswersJSON(t *testing.T) {
	for _, style := range styles {
		r := newProgramRig(t, style)
		r.Format = "json"
		b := batchOf("a\nb", "\xff", hide(""), hide(`{"body":"new","headers":{"h":"v"},"channels":["left"]}`),
			hide(`[{"body":"x"},{"body_base64":"/g=="}]`), hide(`{"error":"no good"}`), hide(`{"body":`), "last")
		failures := r.open().apply(b).Failures
		expect(t, describe(b), "a\nb", "\xff", "new h=v >left", "x", "\xfe", "last")
		if len(failures) != 2 || failures[0].Reason != "no good" || !strings.Contains(failures[1].Reason, "malformed answer") {
			t.Errorf("%s failed %v", style, failures)
		}
	}
}

func TestProgramSeesOnlyItsArgsParamsAndEnv(t *testing.T) {
	t.Setenv("SECRET", "of the agent")
	expect(t, newProgramRig(t, "flush").open().run("env"), "[]")

	r := newProgramRig(t, "flush", "two words", "")
	r.Params = map[string]any{"drop_path": "/healthz", "codes": []int{500, 503}}
	r.Env = map[string]pipeline.Secret{"TZ": "UTC"}
	expect(t, r.open().run("args", "env"),
		"program.wasm|flush|two words|", "[SLUICE_PARAM_CODES=[500,503]|SLUICE_PARAM_DROP_PATH=/healthz|TZ=UTC]")
}

func TestCheckRefusesAProgram(t *testing.T) {
	dir := pipeline.Path(t.TempDir())
	for _, c := range []struct {
		change    func(*filter)
		key, want string
	}{
		{func(f *filter) { f.Args[0] = "unknown" }, "module", "no such style"},
		{func(f *filter) { f.Args[0] = "quit" }, "module", "exited without reading stdin"},
		{func(f *filter) { f.Args[0] = "greet" }, "module", "before reading a line"},
		{func(f *filter) {
			f.Args[0] = "hang"
			f.Timeout = time.Millisecond
		}, "module", "timed out after 10ms"},
		{func(f *filter) { f.Args[0] = "a\x00" }, "args", "NUL"},
		{func(f *filter) { f.Mounts = map[string]pipeline.Path{"app/": dir} }, "mounts.app/", `write it as "/app"`},
		{func(f *filter) { f.Mounts = map[string]pipeline.Path{"/a": dir + "/absent"} }, "mounts./a", "name a directory"},
		{func(f *filter) { f.Mounts = map[string]pipeline.Path{"/a": f.Module} }, "mounts./a", "name a directory"},
		{func(f *filter) { f.Files = map[string]pipeline.Path{"t": f.Module} }, "files", "in mounts"},
		{func(f *filter) { f.Params = map[string]any{"A": 1, "a": 2} }, "params.a", "SLUICE_PARAM_A"},
		{func(f *filter) { f.Params = map[string]any{"a=b": 1} }, "params.a=b", `without "="`},
		{func(f *filter) { f.Module = pipeline.Path(guestPath) }, "args", "use params"},
	} {
		r := newProgramRig(t, "flush")
		c.change(r.filter)
		expectMistake(r, c.key, c.want)
	}
}
