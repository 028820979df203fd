//go:build integration

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/binary"
)

// BenchmarkAccessLog drains a million lines through examples/access-log, from the start of the process to its
// exit, and reports medians. The disk's rate is that of only writing and syncing as many bytes. Set TMPDIR to
// choose the disk.
func BenchmarkAccessLog(b *testing.B) {
	const lines = 1_000_000
	s := binary.Example(b, "access-log")
	s.BuildFilters(b, "access-log-rust", "route-status-rust")
	s.Append(b, "logs/large.log", accesslog.Log(0, lines))
	s.Run(b, 0, "run", "agent.toml", "--drain") // compiles the filters
	var output []byte
	for _, line := range s.Finished(b, "out") {
		output = append(append(output, line...), '\n')
	}

	var agent, cpu, disk []time.Duration
	for b.Loop() {
		for _, state := range []string{"out", "data/sources", "probe"} {
			if err := os.RemoveAll(filepath.Join(s.Dir, state)); err != nil {
				b.Fatal(err)
			}
		}
		start := time.Now()
		p := s.Run(b, 0, "run", "agent.toml", "--drain")
		agent, cpu = append(agent, time.Since(start)), append(cpu, p.CPU())

		start = time.Now()
		if err := writeAndSync(filepath.Join(s.Dir, "probe"), output); err != nil {
			b.Fatal(err)
		}
		disk = append(disk, time.Since(start))
	}
	median := func(all []time.Duration) float64 { return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() }
	b.ReportMetric(lines/median(agent), "events/s")
	b.ReportMetric(lines/median(disk), "disk-events/s")
	b.ReportMetric(median(cpu), "cpu-s/M")
}

func writeAndSync(path string, content []byte) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Sync(), f.Close())
}
