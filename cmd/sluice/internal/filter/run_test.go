package filter

import (
	"bufio"
	"encoding/json"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

func TestRunReadsLinesHoweverTheyWereSaved(t *testing.T) {
	for _, stdin := range []string{logLine + "\n" + logLine + "\n", "\uFEFF" + logLine + "\r\n\r\n\n" + logLine} {
		sluice(stdin, "run", module).expect(t, 0, logJSON+"\n"+logJSON+"\n", "")
	}
	sluice("", "run", module).expect(t, 0, "", "")
}

func TestRunNamesTheLineThatFailedAndGoesOn(t *testing.T) {
	stdin := strings.Repeat(logLine+"\n", 1500) + "\nbad\n" + logLine
	sluice(stdin, "run", module).expect(t, 1, strings.Repeat(logJSON+"\n", 1501), "line 1502 failed: ")
}

func TestRunAnswersBeforeTheInputEnds(t *testing.T) {
	stdin, typed := io.Pipe()
	printed, stdout := io.Pipe()
	exit := make(chan int)
	go func() {
		code := execute(stdin, stdout, io.Discard, "run", module)
		_ = stdout.Close()
		exit <- code
	}()
	go func() { _, _ = io.WriteString(typed, logLine+"\n\nan unfinished line") }()
	if line, err := bufio.NewReader(printed).ReadString('\n'); line != logJSON+"\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	_ = typed.Close()
	if code := <-exit; code != 1 {
		t.Errorf("exit %d, though the last line failed", code)
	}
}

func TestRunTakesSettings(t *testing.T) {
	sluice(logLine, "run", module, "--param", "drop_path=/a").expect(t, 0, "", "")
	sluice(logLine, "run", module, "--set", "params.drop_path=/a").expect(t, 0, "", "")
	sluice("bad", "run", module, "--set", "on_error=pass").expect(t, 0, "bad\n", "")
	sluice(logLine, "run", module, "--json", "--header", "a=b=c").expect(t, 0, `{"headers":{"a":"b=c"},"body":`+strconv.Quote(logJSON)+"}\n", "")
}

func TestRunReadsTheJSONThatItPrints(t *testing.T) {
	const events = `{"headers":{"a":"b"},"headers_base64":{"/w==":"/g=="},"body":"two\nlines"}
{"body":null}
{"body":""}
{"body":null,"body_base64":"/w=="}
`
	args := []string{"run", module, "--json", "--from-json", "--set", "on_error=pass"}
	sluice(" \n"+events, args...).expect(t, 0, events, "")
	for line, want := range map[string]string{
		`{"status":200}`:                 "it needs a body",
		`{"body":{}}`:                    "it needs a body",
		`{"body":"","headers":{"a":80}}`: "unexpected number",
		"text":                           "line 5 is not an event",
		"{\"body\":\"\xff\"}":            "not UTF-8",
	} {
		sluice(events+line, args...).expect(t, 1, events, want)
	}
}

func TestRunRefusesAnEndlessLine(t *testing.T) {
	sluice(logLine+"\n"+strings.Repeat("x", maxLineBytes), "run", module).expect(t, 1, logJSON+"\n", "line 2 reaches the limit of 16 MiB")
}

func TestParseSet(t *testing.T) {
	for set, want := range map[string]harness.Keys{
		"timeout=5s":        {"timeout": "5s"},
		`timeout = "5s"`:    {"timeout": "5s"},
		"workers=2":         {"workers": int64(2)},
		`args=["-u", "x"]`:  {"args": []any{"-u", "x"}},
		`files.t=C:\a "b"`:  {"files": harness.Keys{"t": `C:\a "b"`}},
		"env.EMPTY=":        {"env": harness.Keys{"EMPTY": ""}},
		"params.tag=1 # up": {"params": harness.Keys{"tag": int64(1)}},
	} {
		if got, err := parseSet(set); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", set, got, err)
		}
	}
}

func FuzzAddJSON(f *testing.F) {
	f.Add([]byte(`{"headers":{"a":"b"},"headers_base64":{"/w==":""},"body":"c"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		b := pipeline.NewBatch()
		defer b.Release()
		if addJSON(b, line) != nil {
			return
		}
		first := cli.EventOf(admin.SnapshotOf(b.At(0)))
		printed, _ := json.Marshal(first)
		if err := addJSON(b, printed); err != nil {
			t.Fatal(err)
		}
		again := cli.EventOf(admin.SnapshotOf(b.At(1)))
		again.ID = first.ID
		if !reflect.DeepEqual(first, again) {
			t.Errorf("%s came back as %+v", printed, again)
		}
	})
}
