package taildir

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkDrain(b *testing.B) {
	const count = 200_000
	r := newRig(b, logs)
	r.write("a.log", strings.Repeat(strings.Repeat("x", 204)+"\n", count))
	r.in.events = nil
	b.ReportAllocs()
	for b.Loop() {
		clear(r.in.origins)
		r.draining = true
		r.start()
		r.awaitEnd()
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "lines/s")
}

// With the default poll_interval, an idle source with this many files scans every 1.5 s.
func BenchmarkScanOfAThousandQuietFiles(b *testing.B) {
	r := newRig(b, "")
	for i := range 1000 {
		r.write(fmt.Sprint(i, ".log"), "")
	}
	s := &source{Paths: []string{r.path("*.log")}, MaxOpenFiles: 512, env: r.env}
	r.must(s.Check(r.env))
	t := newTailer(s, r.in)
	defer t.closeAll()
	r.must(t.start(b.Context()))
	r.must(t.catchUp(b.Context()))
	for b.Loop() {
		t.scan()
	}
}
