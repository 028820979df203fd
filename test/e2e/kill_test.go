//go:build integration

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// furthest returns the saved position in the one tailed file.
func furthest(s binary.Shell) (position int) {
	file, _ := os.ReadFile(filepath.Join(s.Dir, "data/sources/logs/positions")) // absent at first
	for _, match := range regexp.MustCompile(`"position":(\d+)`).FindAllSubmatch(file, -1) {
		n, _ := strconv.Atoi(string(match[1]))
		position = max(position, n)
	}
	return position
}

// killOften tails a growing log through a filter and a channel into files, kills the agent again and again, lets a
// last run finish, and returns what the files hold and what they should. The filter is listed by the table filterOn.
func killOften(t *testing.T, kills int, channel, filterOn string) (got, want []string) {
	const linesPerLife = 3000
	s := withParser(t, map[string]string{"agent.toml": `
		sources.logs.type = "taildir"
		sources.logs.paths = "*.log"
		sources.logs.channels = "c"
		sources.logs.batch_size = 200
		sources.logs.poll_interval = "10ms"
		` + filterOn + `.interceptors = "parse"
		interceptors.parse = { type = "wasm", module = "parse.wasm", params.drop_path = "/healthz" }
		channels.c.type = "` + channel + `"
		channels.c.max_bytes = "2MiB"
		sinks.out = { type = "file", channel = "c", path = "out", batch_size = 300, roll_count = 2000 }`})

	random := rand.New(rand.NewPCG(5, 5))
	log := accesslog.Log(0, kills*linesPerLife)
	for life := range kills {
		s.Append(t, "a.log", log[len(log)*life/kills:len(log)*(life+1)/kills]) // most end inside a line
		p := s.Start(t, "run", "agent.toml")
		if life%5 > 0 { // the others die while they start or recover
			p.AwaitLog("the agent is running")
		}
		if life%4 == 1 { // and these, however slow the machine, once they have got somewhere
			before := furthest(s)
			p.Until("a position moves", func() bool { return furthest(s) > before || before > len(log)*life/kills })
		}
		time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond)))) // not a wait: it picks the moment
		p.Kill()
	}
	last := s.Run(t, 0, "run", "agent.toml", "--drain").Stderr()
	if strings.Contains(last, fmt.Sprintf("%d,000 events read", kills*linesPerLife/1000)) {
		t.Errorf("the killed runs did nothing:\n%s", last)
	}
	return s.Finished(t, "out"), accesslog.Parsed(kills*linesPerLife, 0)
}

func TestKillsBehindAFileChannelLeaveEveryLineExactlyOnce(t *testing.T) {
	got, want := killOften(t, 100, "file", "sources.logs")
	binary.SameLines(t, "the output", got, want)
}

func TestKillsLeaveEveryLineExactlyOnceThroughAChannelsInterceptor(t *testing.T) {
	got, want := killOften(t, 25, "file", "channels.c")
	binary.SameLines(t, "the output", got, want)
}

func TestKillsBehindAMemoryChannelLeaveEveryLineAtLeastOnce(t *testing.T) {
	got, want := killOften(t, 100, "memory", "sources.logs")
	t.Logf("%d lines are repeats", len(got)-len(want))
	slices.Sort(got)
	slices.Sort(want)
	binary.SameLines(t, "the distinct output", slices.Compact(got), want)
}
