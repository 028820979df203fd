package match

import (
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSamples(t *testing.T) {
	for _, d := range []pipeline.Definition{Filter, Extractor, Replace} {
		agenttest.CheckSample(t, d, bt.Docs)
	}
}

func TestFilter(t *testing.T) {
	bt.Check(t, Filter, "pattern = 'b+'", bt.Case{In: "\xffabc"}, bt.Case{In: "c", Dropped: true})
	bt.Check(t, Filter, "pattern = '(\\w)\\1'\naction = 'drop'", bt.Case{In: "abc"}, bt.Case{In: "abbc", Dropped: true})
}

func TestRunningOutOfTimeFailsOnlyThatEvent(t *testing.T) {
	const keys = "pattern = '^(?=a)(a|aa|a?a)+\\1$'\nregex_timeout = '500ms'\n"
	slow := strings.Repeat("a", 200) + "!"
	bt.Check(t, Filter, keys, bt.Case{In: "aa"}, bt.Case{In: slow, Fails: "regex_timeout"}, bt.Case{In: "aa"})
	bt.Check(t, Filter, keys+"failure_header = 'f'",
		bt.Case{In: slow, Headers: bt.H{"f": "the pattern ran out of time; simplify it or raise regex_timeout"}})
}

func TestReplaceIsAlikeOnBothEngines(t *testing.T) {
	for _, prefix := range []string{"", "(?!#)"} {
		keys := "pattern = '" + prefix + `(?<word>[a-z]+)=(\d+)(!)?'` + "\nreplacement = "
		bt.Check(t, Replace, keys+`'$2x${word}\$$3$10'`,
			bt.Case{In: "\xffé a=1 \xc3 b=22!\xfe", Body: "\xffé 1xa$a0 \xc3 22xb$!b0\xfe"}, bt.Case{In: "\xff none"})
		bt.Check(t, Replace, "pattern = '"+prefix+`\d'`, bt.Case{In: "a1b٣2", Body: "ab٣"})
	}
}

func TestReplaceTellsAnEmptyBodyFromAMissingOne(t *testing.T) {
	out, _ := bt.Run(t, bt.Step(t, Replace, "pattern = '.*'"), agenttest.Event{Body: "a"}, agenttest.Event{NoBody: true})
	if out[0].Body != "" || out[0].NoBody || !out[1].NoBody {
		t.Errorf("got %v", out)
	}
}

func TestReplaceInAnEncoding(t *testing.T) {
	bt.Check(t, Replace, "pattern = 'é'\nreplacement = 'è'\nencoding = 'iso-8859-1'", bt.Case{In: "caf\xe9", Body: "caf\xe8"})
	bt.Check(t, Replace, "pattern = 'a'\nreplacement = 'b'\nencoding = 'UTF-16LE'",
		bt.Case{In: "a\x00", Body: "b\x00"}, bt.Case{In: "a\x00\x00\xd8", Fails: "encoding"})
}

func TestReplaceLetsNoEventThatFailsGoOn(t *testing.T) {
	const tag = "failure_header = 'f'\n"
	bt.Check(t, Replace, tag+"pattern = '4111|^(?=a)(a|aa|a?a)+\\1$'\nregex_timeout = '10ms'",
		bt.Case{In: strings.Repeat("a", 200) + " 4111", Fails: "regex_timeout"})
	bt.Check(t, Replace, tag+"pattern = '1'\nreplacement = '11'\nmax_growth = '1KiB'",
		bt.Case{In: strings.Repeat("1", 1024), Body: strings.Repeat("1", 2048)}, bt.Case{In: strings.Repeat("1", 1025), Fails: "max_growth"})
	bt.Check(t, Replace, tag+"pattern = '4111'\nreplacement = '€'\nencoding = 'ISO-8859-1'", bt.Case{In: "4111", Fails: "encoding"})
	// A stray byte shifts all that follows, so the pattern finds nothing.
	bt.Check(t, Replace, tag+"pattern = '41'\nencoding = 'UTF-16LE'",
		bt.Case{In: "!4\x001\x00", Fails: "encoding"}, bt.Case{In: "\xfd\xff"})
}

func TestReplaceTakesAnyNumberOfMatches(t *testing.T) {
	many := strings.Repeat("a ", 10_000)
	bt.Check(t, Replace, `pattern = '\ba'`, bt.Case{In: many + "ba", Body: strings.Repeat(" ", 10_000) + "ba"})
}

func TestExtractor(t *testing.T) {
	const keys = `pattern = '(\S+ \S+) (\w+)(?: (?<rest>.+))?'
headers = ["timestamp", "level"]
dates = { timestamp = "yyyy-MM-dd HH:mm" }
time_zone = "Asia/Tokyo"
`
	bt.Check(t, Extractor, keys,
		bt.Case{In: "1970-01-01 09:01 INFO \xff", Headers: bt.H{"timestamp": "60000", "level": "INFO", "rest": "\xff"}},
		bt.Case{In: "1970-01-01 09:00 WARN", Headers: bt.H{"timestamp": "0", "level": "WARN"}},
		bt.Case{In: "1970-13-01 09:00 WARN", Fails: "does not fit"}, bt.Case{In: "nothing"})
}

func TestATaggedEventLosesTheEditsBeforeItsFailure(t *testing.T) {
	bt.Check(t, Extractor, "pattern = '(?<a>.)(?<b>.)'\ndates = { b = 'UNIX' }\nfailure_header = 'f'",
		bt.Case{In: "xy", Headers: bt.H{"f": `the date does not fit ["UNIX"]`}})
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Filter, "pattern = '(a'", `"pattern"`, "missing closing )")
	bt.Refuses(t, Filter, "pattern = '(?=a'", `"pattern"`, "correct the pattern")
	bt.Refuses(t, Filter, "pattern = 'a++'", "(?>a+)")
	bt.Refuses(t, Replace, "pattern = 'a'\nreplacement = '$1'\nencoding = 'morse'", "no group 1", "unknown encoding")
	bt.Refuses(t, Replace, "pattern = 'a'\nreplacement = '$x'", `write \$`)
	bt.Refuses(t, Extractor, "pattern = '(a)'", "no group has a header")
	bt.Refuses(t, Extractor, "pattern = '(a)'\nheaders = ['a', 'b']\ndates = { c = 'UNIX' }\ntime_zone = 'Mars'",
		"has 1 groups", `header "c"`, "Europe/Paris")
}

func BenchmarkFilter(b *testing.B) {
	bt.Benchmark(b, Filter, "pattern = ' WARN '", agenttest.Event{Body: "12:00 WARN disk"})
}

func TestAGrokNameIsRefusedUnlessEscaped(t *testing.T) {
	bt.Refuses(t, Filter, "pattern = '^%{IP} '", "%{IP} is a grok pattern", `write \%{`)
	bt.Check(t, Filter, `pattern = '\%{IP}'`, bt.Case{In: "%{IP}"}, bt.Case{In: "::1", Dropped: true})
}
