package program

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format"
)

type interceptor func(*pipeline.Batch) error

func (f interceptor) Intercept(_ context.Context, b *pipeline.Batch) error { return f(b) }

func newJSONProtocol() *jsonProtocol { return &jsonProtocol{fail: pipeline.Event.Fail} }

// lineOf returns the line that a program with format = "json" gets for e.
func lineOf(t *testing.T, e pipeline.Event) []byte {
	encoder, err := format.NewEncoder("json", format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	line, err := encoder.AppendRecord(nil, e)
	if err != nil {
		t.Fatal(err)
	}
	return line
}

// outcome gives an answer to a batch's only event, and describes what comes out.
func outcome(b *pipeline.Batch, answer string) string {
	result, err := agenttest.Apply(context.Background(), interceptor(func(b *pipeline.Batch) error {
		_, err := newJSONProtocol().apply(b.At(0), []byte(answer), 1<<20)
		return err
	}), b)
	if err != nil {
		return err.Error()
	}
	var events []string
	for _, f := range result.Failures {
		events = append(events, "failed: "+f.Reason)
	}
	for e := range b.All() {
		text := fmt.Sprintf("%q", e.Body())
		if e.Body() == nil {
			text = "missing"
		}
		for name, value := range e.Headers() {
			text += fmt.Sprintf(" %s=%s", name, value)
		}
		if required, _ := agenttest.Routes(e); required != 0 {
			text += fmt.Sprintf(" >%02b", required)
		}
		events = append(events, text)
	}
	return strings.Join(events, "; ")
}

func oneEvent(body []byte, headers ...string) *pipeline.Batch {
	b := pipeline.NewBatch()
	agenttest.SetChannels(b, []string{"left", "right"})
	e := b.Add(body)
	for pair := range slices.Chunk(headers, 2) {
		e.SetHeader(pair[0], []byte(pair[1]))
	}
	return b
}

func usual() *pipeline.Batch { return oneEvent([]byte("old"), "a", "1", "raw", "\xff") }

var answers = map[string]string{
	`{}`:                              "\"old\" a=1 raw=\xff",
	` {"body": "n\u00e9w\n"} `:        "\"néw\\n\" a=1 raw=\xff",
	`{"body":null,"error":null}`:      "missing a=1 raw=\xff",
	`{"body":"","channels":null}`:     "\"\" a=1 raw=\xff",
	`{"body_base64":"/g=="}`:          "\"\\xfe\" a=1 raw=\xff",
	`{"headers":{"b":""}}`:            "\"old\" raw=\xff b=",
	`{"headers_base64":{"Yg==":""}}`:  `"old" a=1 b=`,
	`{"channels":["right"]}`:          "\"old\" a=1 raw=\xff >10",
	`{"body":"x","error":"no good"}`:  "failed: no good",
	`{"error":""}`:                    "failed: the filter gave no reason",
	`[]`:                              "",
	`[{"body":"x"},{"error":"a"},{}]`: "failed: a",

	`[{"body":"x","headers":{},"channels":["left"]},{}]`: "\"x\" raw=\xff >01; \"old\" a=1 raw=\xff",
}

func TestAnswers(t *testing.T) {
	for answer, want := range answers {
		if got := outcome(usual(), answer); got != want {
			t.Errorf("%s gave %q, want %q", answer, got, want)
		}
	}
}

func TestBadAnswersNameTheirFaultAndQuoteNoValue(t *testing.T) {
	var headers []string
	for i := range 2000 {
		headers = append(headers, fmt.Sprintf(`"%d":""`, i))
	}
	for _, c := range [][2]string{
		{`secret`, "bad JSON at byte 0"},
		{` `, "expected an event"},
		{`"secret"`, "expected an event"},
		{`[[]]`, "expected an event"},
		{`{"body":"secret`, "bad JSON"},
		{`[{}`, "bad JSON"},
		{"{\"body\":\"\xff\"}", "UTF-8"},
		{`{"body":"\ud83d"}`, "UTF-8"},
		{`{"body":"a","body":"b"}`, "no name twice"},
		{`[{"headers":{"a":"","\u0061":""}}]`, "no name twice"},
		{`{}{}`, "in an array"},
		{`{"bdy":"secret"}`, `unknown key ‹"bdy"›`},
		{`{"body":{"secret":1}}`, "a body must be a string"},
		{`{"body_base64":"secret!"}`, "must be in base64"},
		{`{"body":"","body_base64":""}`, "remove one"},
		{`{"headers":{"status":500}}`, "a header's value must be a string"},
		{`{"headers":[]}`, "headers, as an object"},
		{`{"headers":{` + strings.Join(headers, ",") + `}}`, "more than 1024 headers"},
		{`{"channels":"left"}`, "channels, as an array"},
		{`{"channels":["up"]}`, "not among the source's channels"},
		{`{"channels":[` + strings.Repeat(`"left",`, 100) + `"left"]}`, "more than 64 channels"},
		{`[` + strings.Repeat(`{},`, 10_000) + `{}]`, "max_output"},
	} {
		if got := outcome(usual(), c[0]); !strings.Contains(got, c[1]) || strings.Contains(got, "secret") {
			t.Errorf("%.80s gave %.200q, want %q", c[0], got, c[1])
		}
	}
}

func TestLines(t *testing.T) {
	for want, b := range map[string]*pipeline.Batch{
		`{"headers":{},"body":null}`:                                           oneEvent(nil),
		`{"headers":{"a":"1","b":""},"body":"x\ny"}`:                           oneEvent([]byte("x\ny"), "a", "1", "b", ""),
		`{"headers":{},"headers_base64":{"YQ==":"/w=="},"body_base64":"/g=="}`: oneEvent([]byte("\xfe"), "a", "\xff"),
	} {
		if got := string(lineOf(t, b.At(0))); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnAnswerAllocatesNothing(t *testing.T) {
	f := newJSONProtocol()
	e := usual().At(0)
	line := bytes.TrimSpace(lineOf(t, e))
	if n := testing.AllocsPerRun(10, func() {
		if _, err := f.apply(e, line, 1<<20); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzAnswer takes any bytes as an answer, and also as an event that must survive being sent and answered.
func FuzzAnswer(f *testing.F) {
	for answer := range answers {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, text string) {
		outcome(usual(), text)
		sent := oneEvent([]byte(text), text, text)
		line := lineOf(t, sent.At(0))
		got := outcome(oneEvent(nil), string(line))
		want := outcome(sent, "{}")
		if got != want || bytes.Count(line, newline) != 1 {
			t.Errorf("%s gave %q, want %q", line, got, want)
		}
	})
}
