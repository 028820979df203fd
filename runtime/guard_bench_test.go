//go:build integration

package runtime

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/sluice-stream/sluice/runtime/internal/guard"
	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/bare"
)

// BenchmarkTimeLimit times the Rust access-log filter as it was built and with the guard written in, and nothing of
// the host. The two take the same batches in turn, and each one's median counts.
func BenchmarkTimeLimit(b *testing.B) {
	const size = 1000
	built := buildAccessLog(b)
	guarded, err := guard.Rewrite(b.Context(), built)
	if err != nil {
		b.Fatal(err)
	}
	var guests []*bare.Guest
	for _, wasm := range [][]byte{built, guarded} {
		started, err := bare.Start(b.Context(), wazero.NewRuntimeConfig().WithCoreFeatures(guard.Features), wasm, 1)
		if err != nil {
			b.Fatal(err)
		}
		guests = append(guests, started...)
	}
	var batches []string // several, so that the processor cannot learn one by heart
	for n := range 20 {
		batches = append(batches, accesslog.Log(n*size, (n+1)*size))
	}

	var took [2][]time.Duration
	for n := 0; b.Loop(); n++ {
		for i, g := range guests {
			events := g.Load(0, copy(g.Input(), batches[n%len(batches)]))
			start := time.Now()
			if err := g.Process(b.Context(), events); err != nil {
				b.Fatal(err)
			}
			took[i] = append(took[i], time.Since(start))
		}
	}
	var each [2]float64
	for i, g := range guests {
		if _, err := g.AppendBodies(nil); err != nil {
			b.Fatal(err)
		}
		slices.Sort(took[i])
		each[i] = float64(took[i][len(took[i])/2]) / size
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each[0], "unguarded-ns/event")
	b.ReportMetric(each[1], "guarded-ns/event")
	b.ReportMetric(100*(each[1]/each[0]-1), "%-more")
}

func buildAccessLog(b *testing.B) []byte {
	build := exec.Command("cargo", "build", "--release", "--target-dir", "target")
	build.Dir = "../examples/filters/access-log-rust"
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("cargo: %v\n%s", err, output)
	}
	wasm, err := os.ReadFile(filepath.Join(build.Dir, "target", "wasm32-unknown-unknown", "release", "access_log.wasm"))
	if err != nil {
		b.Fatal(err)
	}
	return wasm
}
