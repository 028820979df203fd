package runtime

import (
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
)

func BenchmarkKeepEverything(b *testing.B) {
	b.Run("stateless", func(b *testing.B) { keepEverything(b, false) })
	b.Run("volatile", func(b *testing.B) { keepEverything(b, true) }) // whose calls are smaller
}

func keepEverything(b *testing.B, stateful bool) {
	r := newRig(b)
	r.Stateful = &stateful
	r.MaxOutput = 16 << 20
	r.Module = tempFile(b, tiny().Bytes())
	r.open()
	batch := batchOf(slices.Repeat([]string{strings.Repeat("x", 200)}, 1000)...)
	b.ReportAllocs()
	for b.Loop() {
		if err := r.Intercept(b.Context(), batch); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len()), "ns/event")
}

func BenchmarkProgram(b *testing.B) {
	for _, c := range []struct{ style, format string }{{"flush", "text"}, {"flush", "json"}, {"buffer", "text"}} {
		b.Run(c.style+"/"+c.format, func(b *testing.B) {
			r := newProgramRig(b, c.style)
			r.Format = c.format
			r.open()
			batch := batchOf(slices.Repeat([]string{strings.Repeat("x", 200)}, 1000)...)
			b.ReportAllocs()
			for b.Loop() {
				r.apply(batch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len()), "ns/event")
		})
	}
}

// BenchmarkSecondStart takes a Go filter from the disk cache to its first event.
func BenchmarkSecondStart(b *testing.B) {
	dir := b.TempDir()
	start := func() {
		r := newRig(b)
		r.env.CacheDir = dir
		r.open().run("x")
		_ = r.Close()
		r.module = nil
	}
	start()
	for b.Loop() {
		b.StopTimer()
		goruntime.GC() // so that the process forgets the module
		b.StartTimer()
		start()
	}
}

func TestHostAllocatesNothingPerEvent(t *testing.T) {
	r := newRig(t).open()
	bodies := slices.Repeat([]string{"op 3,,x;op 5," + strings.Repeat("long", 20) + ",v;op 7,c;op 8,,y;count n"}, 2000)
	allocations := testing.AllocsPerRun(3, func() {
		b := batchOf(bodies...)
		r.apply(b)
		b.Release()
	})
	// batchOf's own conversions may allocate once for each event.
	if own := testing.AllocsPerRun(3, func() { batchOf(bodies...).Release() }); allocations-own > 200 {
		t.Errorf("%v allocations for %d events", allocations-own, len(bodies))
	}
}
