package pattern

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

// accessLog is written as grok's patterns are: unanchored, with lookaround, atomic groups and word boundaries.
const accessLog = `(?<client>(?:\h{1,4}:){7}\h{1,4}|(?<!\d)\d{1,3}(?:\.\d{1,3}){3}(?!\d)|\b[\w-]{1,63}(?:\.[\w-]{1,63})*) ` +
	`(?<ident>\S+) (?<user>\S+) \[(?<time>\d\d?/\b[A-Z][a-z]{2}\b/(?>\d{2,4}):\d\d:\d\d:\d\d [+-]?\d+)\] ` +
	`"(?:(?<verb>\b\w+\b) (?<path>\S+)(?: HTTP/(?<version>(?>\d+(?:\.\d+)?)))?|(?<raw>.*?))" ` +
	`(?<status>\d+) (?:-|(?<bytes>\d+)) "(?<referrer>.*?)" "(?<agent>.*?)"`

const (
	accessLine = `192.0.2.15 - ann [02/Mar/2026:10:00:01 +0000] "GET /docs/?q=1 HTTP/1.1" 200 2554 "https://example.com/" "curl/8.4.0"`
	otherLine  = `worker-3 [pool/3] "job 7919" finished for 10.2.3.4: it took 12 ms, and there is "nothing" "else" to report - bye`
)

// tenPatterns ends with the one that matches accessLine.
func tenPatterns(t testing.TB) *List {
	var patterns []*Pattern
	for _, expr := range []string{
		`\b[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d (?<host>\S+) (?<program>[^\s\[]+)(?:\[\d+\])?: (?<message>.*)`,
		`\[(?<time>.*?)\] \[(?<level>\w+)\] (?<message>.*)`,
		`(?<time>(?>\d{4})-\d\d-\d\d[T ][\d:.,]+) +(?<level>[A-Z]+) (?<message>.*)`,
		`(?<before>.*?) user=(?<user>\w+) (?<after>.*)`,
		`(?<time>\d+\.\d+)\s+(?<ms>\d+) (?<client>\S+) (?<result>\w+)/(?<status>\d+)`,
		`(?<client>[\d.]+):(?<port>\d+) \[(?<time>.*?)\] (?<frontend>\S+) (?<backend>\S+)/(?<server>\S+)`,
		`(?<pid>\d+):(?<role>[CMSX]) (?<time>.*?) [*#.-] (?<message>.*)`,
		`^\s+at (?<method>[\w.$]+)\((?<file>.*?)\)`,
		accessLog + ` (?<seconds>[\d.]+)`,
		accessLog,
	} {
		patterns = append(patterns, mustCompile(t, expr, grok))
	}
	return NewList(patterns...)
}

func TestFindSeesTheTextBeforeItsOffset(t *testing.T) {
	m := mustCompile(t, `\ba|(?<=x)b|\Gc`, ruby).NewMatcher()
	for from, want := range [][]int{{1, 2}, {1, 2}, {2, 3}, {6, 7}, {6, 7}, {6, 7}, {6, 7}, nil} {
		if got, err := m.Find([]byte("xbcaa a"), from); err != nil || !slices.Equal(got, want) {
			t.Errorf("from %d: got %v, %v; want %v", from, got, err, want)
		}
	}
}

func TestEachStopsWhenAsked(t *testing.T) {
	calls := 0
	err := mustCompile(t, `a`, ruby).NewMatcher().Each([]byte("aaa"), func([]int) bool {
		calls++
		return calls < 2
	})
	if err != nil || calls != 2 {
		t.Errorf("got %d calls, %v", calls, err)
	}
}

func TestAWarmMatcherAllocatesNothing(t *testing.T) {
	m := tenPatterns(t).NewMatcher()
	for line, want := range map[string]int{accessLine: 9, otherLine: -1} {
		text := []byte(line)
		find := func() {
			if got, _, err := m.Find(text); got != want || err != nil {
				t.Errorf("got pattern %d, %v; want %d", got, err, want)
			}
		}
		find()
		if allocations := testing.AllocsPerRun(10, find); allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	}
}

func TestGoroutinesShareAList(t *testing.T) {
	list := tenPatterns(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			m := list.NewMatcher()
			for i := range 200 {
				text := fmt.Appendf(nil, "%x %s", i*7919, accessLine)
				if got, match, err := m.Find(text); got != 9 || string(Group(text, match, 1)) != "192.0.2.15" {
					t.Errorf("got pattern %d, %v, %v", got, match, err)
				}
			}
		})
	}
	group.Wait()
}

func TestExplainPointsAtThePieceThatFailed(t *testing.T) {
	for _, c := range []struct{ expr, text, matched, piece string }{
		{accessLog, strings.Replace(accessLine, "Mar", "03", 1), "192.0.2.15 - ann [02/", `[A-Z][a-z]{2}`},
		{accessLog, strings.Replace(accessLine, " 200 ", " OK ", 1), accessLine[:strings.Index(accessLine, "200")], `\d+) (?:-|`},
		{`\w+ \d+ end`, "! go 12 on and on", "go 12 ", "end"},
		{`a.*?;b`, "xa, no more", "a, no more", ";b"},
		{`ab(?=cd)`, "abce", "ab", "(?=cd)"},
		{`abc1|x`, "abc2", "abc", "1|x"},
		{`a`, "", "", "a"},
	} {
		got := mustCompile(t, c.expr, grok).NewMatcher().Explain([]byte(c.text))
		if c.text[got.Start:got.TextOffset] != c.matched || !strings.HasPrefix(c.expr[got.ExprOffset:], c.piece) {
			t.Errorf("%q: matched %q, and failed at %#.20q", c.text, c.text[got.Start:got.TextOffset], c.expr[got.ExprOffset:])
		}
	}
	if got := mustCompile(t, `b+`, grok).NewMatcher().Explain([]byte("abbc")); got != (Progress{1, 3, 2}) {
		t.Errorf("a match gives %+v", got)
	}
}

func BenchmarkFind(b *testing.B) {
	one := NewList(mustCompile(b, accessLog, grok))
	for _, c := range []struct {
		name string
		list *List
		line string
	}{
		{"one pattern", one, accessLine},
		{"the last of ten", tenPatterns(b), accessLine},
		{"none of ten", tenPatterns(b), otherLine},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := c.list.NewMatcher()
			text := []byte(c.line)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := m.Find(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
