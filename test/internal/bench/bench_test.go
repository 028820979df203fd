//go:build integration

package bench

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// reversed has as many lines and bytes as text, and the second line's bytes backwards.
func reversed(text *corpus.Text) *corpus.Text {
	return corpus.New(text.Period(), func(n int) string {
		line := bytes.Clone(text.Line(n))
		if n == 1 {
			slices.Reverse(line)
		}
		return string(line)
	})
}

func TestEveryJobRunsAndCatchesAWrongLine(t *testing.T) {
	var tables strings.Builder
	l, err := openLab(t.Context(), Options{Sluice: binary.Path(t), Events: minEvents, Repeat: 1, Report: &tables, Progress: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	t.Run("Flume's interceptor has the filter's logic", l.testOddLines)
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			defer func() {
				if err := l.endJob(); err != nil {
					t.Error(err)
				}
			}()
			contenders, err := j.prepare(l, t.Context())
			if err != nil {
				t.Fatal(err)
			}
			tables.Reset()
			if err := l.compare(t.Context(), j, contenders); err != nil {
				t.Fatal(err)
			}
			table := tables.String()
			if strings.Count(table, "|\n") != 2+len(contenders) || strings.Contains(table, "NaN") || strings.Contains(table, "Inf") {
				t.Errorf("the table lacks a row or a figure:%s", table)
			}

			// The input stays as it is, so now the output differs from what is expected.
			right := l.results
			defer func() { l.results = right }()
			l.results = results{reversed(right.copied), reversed(right.parsed)}
			if err := l.compare(t.Context(), j, contenders); !errors.Is(err, corpus.ErrWrong) {
				t.Errorf("a wrong line gives %v", err)
			}
		})
	}
}

// testOddLines keeps Flume from being measured on an easier job than Sluice.
func (l *lab) testOddLines(t *testing.T) {
	const (
		in  = `::1 - a b [now] `
		out = `{"ip":"::1","time":"now","method":"GET",`
	)
	cases := [][2]string{
		{`"GET /a b HTTP/2" 0200 - "" "x" more`, `"path":"/a b","status":200,"bytes":0,"referer":"","agent":"x"}`},
		{`"GET /" 404 007 "\\ \x" "\"é\" ` + "\x01\t" + `"`, `"path":"/","status":404,"bytes":7,"referer":"\\ \\x","agent":"\"é\" \u0001\t"}`},
	}
	odd := *l
	odd.raw = corpus.New(len(cases), func(n int) string { return in + cases[n][0] })
	odd.parsed = corpus.New(len(cases), func(n int) string { return out + cases[n][1] })
	flume, err := l.flume(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range []agent{l.sluice(), flume} {
		if _, err := odd.runOnce(t.Context(), odd.tailToFile(a.name, a, throughMemory, 2000)); err != nil {
			t.Errorf("%s: %v", a.name, err)
		}
	}
}
