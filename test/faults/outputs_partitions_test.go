//go:build integration

package faults

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// partitions is more than the files that a sink keeps open, and more than a batch of partitionedConfig.
const partitions = 600

const partitionedConfig = `
interceptors.part = { type = "regex_extractor", pattern = '^(\d+)', headers = ["part"] }
sources.in = { type = "taildir", paths = "in.log", channels = "c", interceptors = ["part"], poll_interval = "10ms" }
channels.c.type = "file"
sinks.out = { type = "file", channel = "c", path = "out/%{part}", batch_size = 250, roll_idle = "1h" }
`

// partitionRounds returns a line for each partition in turn, in each of these rounds.
func partitionRounds(from, to int) string {
	var text strings.Builder
	for round := from; round < to; round++ {
		for part := range partitions {
			fmt.Fprintf(&text, "%03d round %02d\n", part, round)
		}
	}
	return text.String()
}

// wantRounds checks that each partition has each round once and in order, in at most this many files.
func wantRounds(t *testing.T, s binary.Shell, rounds, filesEach int) {
	t.Helper()
	want := binary.Lines(partitionRounds(0, rounds))
	slices.Sort(want)
	binary.SameLines(t, "finished files", s.Finished(t, "out"), want)
	if files := len(filesUnder(s, "out")); files > filesEach*partitions {
		t.Errorf("%d partitions got %d files", partitions, files)
	}
}

func TestInterleavedPartitionsGetOneFileEach(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": partitionedConfig, "in.log": partitionRounds(0, 3)})
	s.Run(t, 0, "run", "agent.toml", "--drain")
	wantRounds(t, s, 3, 1)
}

func TestInterleavedPartitionsStayExactlyOnceThroughKills(t *testing.T) {
	t.Parallel()
	const (
		kills         = 2
		roundsPerLife = 3
	)
	s := binary.In(t, map[string]string{"agent.toml": partitionedConfig})
	for life := range kills {
		first := life * roundsPerLife
		s.Append(t, "in.log", partitionRounds(first, first+roundsPerLife))
		p := s.Start(t, "run", "agent.toml")
		p.Until("it is appending to files that it had closed", func() bool {
			for _, content := range filesUnder(s, "out/300") {
				if strings.Contains(content, fmt.Sprintf("round %02d", first+1)) {
					return true
				}
			}
			return false
		})
		p.Kill()
	}
	s.Run(t, 0, "run", "agent.toml", "--drain")
	wantRounds(t, s, kills*roundsPerLife, kills+1)
}

func TestManyInputsAndPartitionsShareFewDescriptors(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": strings.Replace(partitionedConfig, `"in.log"`, `"in/*"`, 1)})
	for i, line := range binary.Lines(partitionRounds(0, 1)) {
		s.Append(t, fmt.Sprintf("in/%d.log", i), line+"\n")
	}
	cmd := shellScript(t, s, `ulimit -n 1024 && exec "$0" run agent.toml`)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	complaint := make(chan string, 1)
	logEnded := make(chan struct{})
	go func() {
		defer close(logEnded)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.Contains(lines.Text(), "too many open files") && len(complaint) == 0 {
				complaint <- lines.Text()
			}
		}
	}()
	agenttest.Eventually(t, "delivery", func() bool { return len(complaint) > 0 || isCommitted(t, s, partitions) })
	if len(complaint) > 0 {
		t.Fatal(<-complaint)
	}
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	<-logEnded
	must(t, cmd.Wait())
	wantRounds(t, s, 1, 1)
}
