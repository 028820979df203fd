//go:build integration

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// stored returns the size of a collector's output so far.
func stored(s binary.Shell, host string) (size int64) {
	files, _ := filepath.Glob(filepath.Join(s.Dir, "out", host, "*")) // the pattern is valid
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size
}

func TestTheTiersExampleOutlivesACollector(t *testing.T) {
	s := binary.Example(t, "tiers")
	as := func(host string, env ...string) binary.Shell {
		return binary.Shell{Dir: s.Dir, Env: append(env, "HOST="+host)}
	}
	collect := func(host string) (p *binary.Process, address string) {
		p = as(host, "LISTEN=0").Start(t, "run", "collector.toml")
		p.AwaitLog("listening")
		return p, regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(p.Stderr())[1]
	}
	doomed, first := collect("collector-1")
	survivor, second := collect("collector-2")
	hosts := []string{"edge-1", "edge-2"}
	sent := 0
	var edges []*binary.Process
	for _, host := range hosts {
		edges = append(edges, as(host, "COLLECTOR_1="+first, "COLLECTOR_2="+second).Start(t, "run", "edge.toml"))
	}
	load := func() {
		for _, host := range hosts {
			s.Append(t, host+"/logs/access.log", accesslog.Log(sent, sent+50_000))
			sent += 50_000
		}
	}

	load()
	doomed.Until("it is at work", func() bool { return stored(s, "collector-1") > 1<<20 })
	doomed.Kill()
	load()
	for i, host := range hosts {
		edges[i].AwaitLog("delivery is failing")
		edges[i].Stop()
		as(host, "COLLECTOR_1="+first, "COLLECTOR_2="+second).Run(t, 0, "run", "edge.toml", "--drain")
	}
	survivor.Stop()
	for _, host := range []string{"collector-1", "collector-2"} {
		as(host, "LISTEN=0").Run(t, 0, "run", "collector.toml", "--drain")
	}

	got := slices.Compact(slices.Sorted(slices.Values(s.Finished(t, "out"))))
	want := binary.Lines(strings.Join([]string{s.Read(t, "edge-1/logs/access.log"), s.Read(t, "edge-2/logs/access.log")}, ""))
	binary.SameLines(t, "the distinct output", got, slices.Sorted(slices.Values(want)))
}
