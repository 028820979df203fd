package file

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func start(t *testing.T, channel, keys string) *agenttest.Agent {
	return agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
sources.in = { type = "feed", channels = ["main"] }
channels.main = { type = "` + channel + `" }
[sinks.out]
type = "file"
channel = "main"
` + keys})
}

func TestAgentRollsAndSetsAside(t *testing.T) {
	for _, channel := range []string{"memory", "file"} {
		a := start(t, channel, "path = 'out/%Y-%m-%d'\ntime_zone = 'Asia/Tokyo'\nroll_count = 2")
		at := func(body, stamp string) agenttest.Event {
			return agenttest.Event{Body: body, Headers: map[string]string{"timestamp": stamp}}
		}
		const evening = "2024-03-05T20:00:00Z"
		a.Feed("in", at("a", evening), at("bad", "noon"), at("b", evening), at("old", "0"), at("c", evening))
		agenttest.Eventually(t, "the dead letter", func() bool { return len(a.DeadLetters()) == 1 })
		must(t, a.Stop())
		wantTree(t, filepath.Join(a.Dir, "out"),
			"1970-01-01/events.N.log: old\n2024-03-06/events.N.log: a\nb\n2024-03-06/events.N.log: c\n")
		if letter := a.DeadLetters()[0]; letter.Body != "bad" || !strings.Contains(letter.Reason, "timestamp") {
			t.Errorf("dead letter: %+v", letter)
		}
	}
}

func TestAgentWaitsForTheDestination(t *testing.T) {
	a := start(t, "memory", "path = 'out/logs'\nformat = 'json'\nroll_idle = '1ms'")
	out := filepath.Join(a.Dir, "out")
	must(t, os.WriteFile(out, nil, 0o600))
	a.Feed("in", agenttest.Lines("a")...)
	agenttest.Eventually(t, "the complaint", func() bool { return strings.Contains(a.Log(), "not a directory") })
	must(t, os.Remove(out))
	agenttest.Eventually(t, "a finished file", func() bool { return a.Metric("out", "files_finished") == 1 })
	wantTree(t, out, `logs/events.N.jsonl: {"headers":{},"body":"a"}`+"\n")
}

func TestAFileInTheWayHoldsBackOnlyItsDirectory(t *testing.T) {
	a := start(t, "file", "path = 'out/%Y'\nroll_idle = '1ms'\nmax_backoff = '10ms'")
	out := filepath.Join(a.Dir, "out")
	must(t, os.Mkdir(out, 0o700))
	must(t, os.WriteFile(filepath.Join(out, "1970"), nil, 0o600))
	late := map[string]string{"timestamp": "0"}
	a.Feed("in",
		agenttest.Event{Body: "late 1", Headers: late},
		agenttest.Event{Body: "on time", Headers: map[string]string{"timestamp": "2024-03-05T20:00:00Z"}},
		agenttest.Event{Body: "late 2", Headers: late})
	agenttest.Eventually(t, "a finished file", func() bool { return a.Metric("out", "files_finished") == 1 })
	agenttest.Eventually(t, "the complaint", func() bool { return strings.Contains(fmt.Sprint(a.Component("out").Health), "not a directory") })
	wantTree(t, out, "1970: 2024/events.N.log: on time\n")

	must(t, os.Remove(filepath.Join(out, "1970")))
	agenttest.Eventually(t, "another", func() bool { return a.Metric("out", "files_finished") == 2 })
	wantTree(t, out, "1970/events.N.log: late 1\nlate 2\n2024/events.N.log: on time\n")
}
