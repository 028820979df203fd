//go:build integration

package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// BenchmarkExamples times the example filters in the real host, a batch at a time. It reports the mean, and the
// fastest batch, which a busy machine disturbs less.
func BenchmarkExamples(b *testing.B) {
	for _, l := range []language{rust, golang} {
		b.Run(l.name, func(b *testing.B) {
			parse := open(b, l.module(b, "examples/filters/access-log-"+l.name), nil)
			route := open(b, l.module(b, "examples/filters/route-status-"+l.name), nil)
			lines := accessLog(10_000)
			var objects []event
			for _, body := range parse.run(lines...) {
				objects = append(objects, event{body: body})
			}
			b.Run("access-log", func(b *testing.B) { parse.measure(b, lines) })
			b.Run("route-status", func(b *testing.B) { route.measure(b, objects) })
		})
	}
}

// measure takes its batches from events in turn, so that the processor cannot learn one by heart.
func (h host) measure(b *testing.B, events []event) {
	const size = 1000
	var total time.Duration
	best := time.Hour
	next := 0
	for b.Loop() {
		batch := pipeline.NewBatch()
		agenttest.SetChannels(batch, []string{"all", "errors"})
		for range size {
			batch.Add([]byte(events[next].body))
			next = (next + 1) % len(events)
		}
		start := cpuTime(b)
		result, err := agenttest.Apply(b.Context(), h.Interceptor, batch)
		batch.Size() // prints the bodies whose fields were edited, as a channel does
		took := cpuTime(b) - start
		if err != nil || len(result.Failures) > 0 {
			b.Fatal(err, result.Failures)
		}
		total += took
		best = min(best, took)
		batch.Release()
	}
	b.ReportMetric(0, "ns/op") // it would include making the batch
	b.ReportMetric(float64(total)/float64(b.N*size), "ns/event")
	b.ReportMetric(float64(best)/size, "best-ns/event")
}

// cpuTime returns what the process has used. Unlike the clock, it leaves out the turns of other programs.
func cpuTime(b *testing.B) time.Duration {
	var used unix.Timespec
	must(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used))
	return time.Duration(used.Nano())
}

// accessLog makes lines of about 200 bytes in the combined format.
func accessLog(count int) []event {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	lines := make([]event, count)
	for i := range lines {
		id := fmt.Sprint(random.IntN(1e6))
		lines[i].body = fmt.Sprintf(`%d.%d.%d.%d - - [%s] "%s %s HTTP/1.1" %s %d "%s" "%s"`,
			random.IntN(224), random.IntN(256), random.IntN(256), random.IntN(256),
			time.Unix(1.8e9+int64(i), 0).UTC().Format("02/Jan/2006:15:04:05 -0700"),
			pick("GET", "GET", "GET", "POST"),
			pick("/index.html", "/healthz", "/api/v1/orders/"+id, "/search?q=item"+id+"&page=2"),
			pick("200", "200", "200", "200", "200", "304", "404", "500"),
			random.IntN(50_000),
			pick("-", "https://shop.example/", "https://shop.example/category/"+id),
			pick("curl/8.4.0",
				"Mozilla/5.0 (X11; Linux x86_64; rv:121.0) Gecko/20100101 Firefox/121.0",
				"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"))
	}
	return lines
}
