package headers

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSamples(t *testing.T) {
	for _, d := range []pipeline.Definition{Timestamp, Host, Static, UUID, Remove} {
		agenttest.CheckSample(t, d, bt.Docs)
	}
}

func TestTimestampIsNowInMilliseconds(t *testing.T) {
	before := time.Now().UnixMilli()
	out, _ := bt.Run(t, bt.Step(t, Timestamp, ""), agenttest.Event{Headers: bt.H{"timestamp": "1"}})
	if got, _ := strconv.ParseInt(out[0].Headers["timestamp"], 10, 64); got < before || got > time.Now().UnixMilli() {
		t.Errorf("got %v at %d", out, before)
	}
	bt.Check(t, Timestamp, "header = 't'\noverwrite = false", bt.Case{InHeaders: bt.H{"t": "1"}, Headers: bt.H{"t": "1"}})
}

func TestHost(t *testing.T) {
	name, _ := os.Hostname()
	bt.Check(t, Host, "use = 'name'", bt.Case{InHeaders: bt.H{"host": "old"}, Headers: bt.H{"host": name}})
	out, _ := bt.Run(t, bt.Step(t, Host, ""), agenttest.Event{})
	if !regexp.MustCompile(`^[\da-f]+[.:][\da-f.:]+$`).MatchString(out[0].Headers["host"]) {
		t.Errorf("got %v, want an address", out)
	}
}

func TestStatic(t *testing.T) {
	both := bt.H{"a": "1", "b": "2"}
	bt.Check(t, Static, "headers = { a = '1', b = '2' }", bt.Case{In: "\xff", Headers: both}, bt.Case{Headers: both},
		bt.Case{InHeaders: bt.H{"a": "", "c": "3"}, Headers: bt.H{"a": "", "b": "2", "c": "3"}}, bt.Case{Headers: both})
	bt.Check(t, Static, "headers = { a = '1', b = '2' }\noverwrite = true", bt.Case{InHeaders: bt.H{"a": "0"}, Headers: both})
}

func TestEventsThatShareTooManyHeadersAllFail(t *testing.T) {
	b := pipeline.NewBatch()
	for i := range pipeline.MaxHeaders {
		b.Share(strconv.Itoa(i), nil)
	}
	b.Add(nil)
	b.Add(nil)
	if result, err := bt.Step(t, Timestamp, "").Apply(t.Context(), b); err != nil || len(result.Failures) != 2 {
		t.Errorf("%d failures, %v", len(result.Failures), err)
	}
}

func TestUUIDsDiffer(t *testing.T) {
	out, _ := bt.Run(t, bt.Step(t, UUID, "prefix = 'p-'"), agenttest.Event{}, agenttest.Event{}, agenttest.Event{Headers: bt.H{"id": "mine"}})
	form := regexp.MustCompile(`^p-[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$`)
	a := out[0].Headers["id"]
	b := out[1].Headers["id"]
	if a == b || !form.MatchString(a) || !form.MatchString(b) || out[2].Headers["id"] != "mine" {
		t.Errorf("got %v", out)
	}
}

func TestRemove(t *testing.T) {
	bt.Check(t, Remove, "names = 'a'\nmatching = 'x|y.'",
		bt.Case{InHeaders: bt.H{"a": "", "x": "", "y1": "", "xx": "", "y12": ""}, Headers: bt.H{"xx": "", "y12": ""}})
	bt.Check(t, Remove, "matching = '(?!keep).*'", bt.Case{InHeaders: bt.H{"a": "", "keep": ""}, Headers: bt.H{"keep": ""}})
	bt.Refuses(t, Remove, "", "set names or matching")
	bt.Refuses(t, Remove, "matching = 'a)(b'", `"matching"`, "correct the pattern")
}

func BenchmarkStatic(b *testing.B) {
	bt.Benchmark(b, Static, "headers = { a = '1' }", agenttest.Event{})
}
func BenchmarkUUID(b *testing.B) { bt.Benchmark(b, UUID, "", agenttest.Event{}) }

func TestAHeaderThatCannotBeJudgedDoesNotGoOn(t *testing.T) {
	const keys = "names = 'cookie'\nmatching = 'token|(?=a)(a|aa|a?a)+\\1'\nregex_timeout = '500ms'\n"
	in := bt.H{"A": "kept", strings.Repeat("a", 200) + "!": "slow", "cookie": "secret", "token": "secret"}
	bt.Check(t, Remove, keys, bt.Case{InHeaders: in, Fails: "regex_timeout"})
	bt.Check(t, Remove, keys+"failure_header = 'f'",
		bt.Case{InHeaders: in, Headers: bt.H{"A": "kept", "f": "the pattern ran out of time; simplify it or raise regex_timeout"}})
}
