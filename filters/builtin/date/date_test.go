package date

import (
	"strconv"
	"testing"
	"time"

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
		bt.Case{In: "\xff", InHeaders: bt.H{"t": "7000"}, Headers: bt.H{"t": "7"}}, bt.Case{Headers: bt.H{"f": `the event has no header "t"; to let such an event go on, set required = false`}})
}

func TestTheZoneComesFromTheEvent(t *testing.T) {
	const keys = "from_field = 't'\nformats = 'yyyy/MM/dd HH:mm:ss'\ntime_zone = 'Europe/Paris'\n"
	in := func(zone string) string { return `{"t":"2026/01/02 03:04:05","tz":` + zone + `}` }
	at := func(utc string) bt.H {
		parsed, err := time.Parse(time.DateTime, utc)
		if err != nil {
			t.Fatal(err)
		}
		return bt.H{"timestamp": strconv.FormatInt(parsed.UnixMilli(), 10)}
	}
	bt.Check(t, Interceptor, keys+"time_zone_field = 'tz'",
		bt.Case{In: in(`"America/Chicago"`), Headers: at("2026-01-02 09:04:05")},
		bt.Case{In: in(`"Asia\/Tokyo"`), Headers: at("2026-01-01 18:04:05")},
		bt.Case{In: in(`"+05:30"`), Headers: at("2026-01-01 21:34:05")},
		bt.Case{In: in(`"PST"`), Headers: at("2026-01-02 11:04:05")},
		bt.Case{In: in(`null`), Headers: at("2026-01-02 02:04:05")},
		bt.Case{In: in(`""`), Headers: at("2026-01-02 02:04:05")},
		bt.Case{In: in(`"Mars/Olympus"`), Fails: "the event's time zone"},
		bt.Case{In: in(`"America"`), Fails: "the event's time zone"},
		bt.Case{In: in(`" "`), Fails: "the event's time zone"},
		bt.Case{In: in(`"Local"`), Fails: "the event's time zone"},
		bt.Case{In: in(`7`), Fails: "the event's time zone"})
	bt.Check(t, Interceptor, keys+"time_zone_header = 'z'",
		bt.Case{In: in(`0`), InHeaders: bt.H{"z": "UTC"}, Headers: bt.H{"z": "UTC", "timestamp": "1767323045000"}})
}

func TestALocaleNamesTheMonths(t *testing.T) {
	bt.Check(t, Interceptor, "formats = ['dd-MMM-yyyy HH:mm:ss.SSS', 'dd-MMM-yyyy']\nlocale = 'de-DE'",
		bt.Case{In: "15-Mär-2026 18:00:00.500", Headers: bt.H{"timestamp": "1773597600500"}},
		bt.Case{In: "03-Okt-2026", Headers: bt.H{"timestamp": "1790985600000"}})
}

func TestAllThePrecisionIsKeptInTheFieldThatWasRead(t *testing.T) {
	var cases []bt.Case
	for _, c := range [][3]string{ // the fraction that comes in and goes out, and the header timestamp_ns
		{"", ".000"}, {".1", ".100"}, {".100000", ".100"},
		{".1002", ".100200", "1100200000"}, {".100000007", ".100000007", "1100000007"},
	} {
		headers := bt.H{"timestamp": "1" + c[1][1:4]}
		if c[2] != "" {
			headers["timestamp_ns"] = c[2]
		}
		cases = append(cases, bt.Case{
			In: `{"t":"1970-01-01T01:00:01` + c[0] + `+01:00"}`, InHeaders: bt.H{"timestamp_ns": "5"},
			Body: `{"t":"1970-01-01T00:00:01` + c[1] + `Z"}`, Headers: headers,
		})
	}
	bt.Check(t, Interceptor, "from_field = 't'\nto_field = 't'\nformats = 'ISO8601'", cases...)
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "formats = 'UNIX'\nlocale = 'German'\ntime_zone = '%{tz}'", "da, de, el", "time_zone_field")
	bt.Refuses(t, Interceptor, "formats = 'UNIX'\ntime_zone_field = 'a'\ntime_zone_header = 'b'", "keep one of the two")
	bt.Refuses(t, Interceptor, "from_header = 'a'\nfrom_field = 'b'\nformats = '%Y'\ntime_zone = 'Paris'",
		"keep one of the two", "yyyy-MM-dd", "Europe/Paris")
}

func BenchmarkDate(b *testing.B) {
	bt.Benchmark(b, Interceptor, "formats = 'HTTPDATE'", agenttest.Event{Body: "02/Jan/2026:03:04:05 +0100"})
}

func BenchmarkFieldToField(b *testing.B) {
	bt.Benchmark(b, Interceptor, "formats = 'HTTPDATE'\nfrom_field = 't'\nto_field = '@timestamp'",
		agenttest.Event{Body: `{"t":"02/Jan/2026:03:04:05 +0100"}`})
}

func TestAMissingFieldNamesTheFix(t *testing.T) {
	const keys = "from_field = '[a][t]'\nformats = 'UNIX'\n"
	captured := bt.H{"a.t": "7"}
	bt.Check(t, Interceptor, keys,
		bt.Case{In: "text", InHeaders: captured, Fails: "set from_header in place of from_field"},
		bt.Case{In: `{}`, InHeaders: captured, Fails: "set from_header in place of from_field"},
		bt.Case{In: `{}`, Fails: "required = false"})
	bt.Check(t, Interceptor, keys+"required = false", bt.Case{In: `{}`}, bt.Case{In: "text", Fails: `output = "json"`})
}
