package date

import (
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestFromAField(t *testing.T) {
	bt.Check(t, Interceptor, "from_field = 'a.t'\nformats = ['iso8601', 'UNIX']\ntime_zone = 'Europe/Paris'\nto_field = '@timestamp'",
		bt.Case{In: `{"a":{"t":1.5}}`, Body: `{"a":{"t":1.5},"@timestamp":"1970-01-01T00:00:01.500Z"}`, Headers: bt.H{"timestamp": "1500"}},
		bt.Case{
			In:   `{"@timestamp":0,"a":{"t":"1970-01-01 01:00:02"}}`,
			Body: `{"@timestamp":"1970-01-01T00:00:02.000Z","a":{"t":"1970-01-01 01:00:02"}}`, Headers: bt.H{"timestamp": "2000"},
		},
		bt.Case{In: `{"a":{"t":"soon"}}`, Fails: "does not fit"}, bt.Case{In: `{}`, Fails: `no field "a.t"`},
		bt.Case{In: "\xff", Fails: "not valid JSON"})
}

func TestFromAHeader(t *testing.T) {
	bt.Check(t, Interceptor, "from_header = 't'\nformats = 'UNIX_US'\nheader = 't'\nfailure_header = 'f'",
		bt.Case{In: "\xff", InHeaders: bt.H{"t": "7000"}, Headers: bt.H{"t": "7"}}, bt.Case{Headers: bt.H{"f": `the event has no header "t"`}})
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "from_header = 'a'\nfrom_field = 'b'\nformats = '%Y'\ntime_zone = 'Paris'",
		"keep one of the two", "yyyy-MM-dd", "Europe/Paris")
}

func BenchmarkDate(b *testing.B) {
	bt.Benchmark(b, Interceptor, "formats = 'HTTPDATE'", agenttest.Event{Body: "02/Jan/2026:03:04:05 +0100"})
}
