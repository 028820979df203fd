//go:build integration

package state

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var (
	kills = flag.Int("kills", 25, "how often to kill the agent, besides its reloads and stops")
	seed  = flag.Uint64("seed", 1, "the seed of the input and of the disturbances")
)

const linesPerRound = 300

// jobs holds the keys of an interceptor for each job. Each has its own source, channel and sink.
var jobs = map[string]string{
	"dedupe":  `type = "dedupe", key = "[body.id, body.kind]", within = "5s"`,
	"windows": `type = "reduce", group_by = ["body.status"], window = "1s", fields = [{ set = "body.sum", sum = "body.id" }]`,
	"join":    `type = "reduce", group_by = ["body.id"], max_events = 2, timeout = "1s", fields = [{ set = "body.kinds", collect = "body.kind" }]`,
	"visits":  `type = "reduce", group_by = ["body.user"], gap = "1s", fields = [{ set = "body.last", last = "body.id" }]`,

	"windowed-counts-rust": `type = "wasm", params = { seconds = 1 }`,
	"join-requests-rust":   `type = "wasm", params = { seconds = 1 }`,
	"sessions-rust":        `type = "wasm", params = { gap_seconds = 1 }`,
}

// configOfJobs returns a config with every job. Another revision makes a reload replace every interceptor.
func configOfJobs(revision int) string {
	var config strings.Builder
	for name, keys := range jobs {
		if strings.HasSuffix(name, "-rust") {
			keys += fmt.Sprintf(", module = %q", binary.Checkout(filepath.Join("examples/filters", name, "filter.wasm")))
		}
		fmt.Fprintf(&config, `
			sources.%[1]s = { type = "taildir", paths = ["in/%[1]s.log"], poll_interval = "10ms", batch_size = 17, interceptors = ["%[1]s"], channels = ["%[1]s"] }
			interceptors.%[1]s = { %[2]s, event_time = "body.time", lateness = "500ms", idle = "1h", state_limit = "%[3]dMiB" }
			channels.%[1]s = { type = "file" }
			sinks.%[1]s = { type = "file", channel = "%[1]s", path = "out/%[1]s" }
		`, name, keys, 100+revision)
	}
	return config.String()
}

// traffic makes requests and responses that are a little out of order. Some come twice, late or not at all, and some lines
// are not JSON.
func traffic(random *rand.Rand, lines int) (all []string) {
	const start = 1_767_225_600_000
	for i := range lines {
		at := start + 20*i - random.IntN(400)
		id := i/2 - random.IntN(2)*random.IntN(30)
		switch random.IntN(60) {
		case 0:
			all = append(all, fmt.Sprintf("\tat com.example.Shop.order(Shop.java:%d)", i))
			continue
		case 1:
			at -= 5000
		}
		kind := []string{"request", "response"}[i%2]
		all = append(all, fmt.Sprintf(`{"time":%d,"id":%d,"kind":%q,"user":"u%d","status":%d}`,
			at, id, kind, random.IntN(40), 200+100*random.IntN(4)))
	}
	return all
}

func appendToInputs(t *testing.T, s binary.Shell, lines []string) {
	for name := range jobs {
		s.Append(t, "in/"+name+".log", binary.Text(lines...))
	}
}

func finish(t *testing.T, s binary.Shell) {
	s.Run(t, 0, "run", "agent.toml", "--drain", "--close-windows")
}

func TestEveryJobGivesTheOutputOfAnUndisturbedRun(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 0))
	disturbances := slices.Concat(
		slices.Repeat([]string{"kill"}, *kills),
		slices.Repeat([]string{"reload"}, *kills/2),
		slices.Repeat([]string{"stop"}, *kills/4),
	)
	random.Shuffle(len(disturbances), func(i, j int) { disturbances[i], disturbances[j] = disturbances[j], disturbances[i] })
	lines := traffic(random, len(disturbances)*linesPerRound)

	calm := binary.In(t, map[string]string{"agent.toml": configOfJobs(0)})
	for name := range jobs {
		if strings.HasSuffix(name, "-rust") {
			calm.Run(t, 0, "filter", "build", binary.Checkout("examples/filters/"+name))
		}
	}
	appendToInputs(t, calm, lines)
	finish(t, calm)

	s := binary.In(t, map[string]string{"agent.toml": configOfJobs(0)})
	p := start(t, s)
	for round, disturbance := range disturbances {
		before := statusOf(t, s).Total.In
		appendToInputs(t, s, lines[round*linesPerRound:][:linesPerRound])
		midway := before + 1 + random.Int64N(int64(len(jobs)*linesPerRound)*3/4)
		p.Until("it is at work", func() bool { return statusOf(t, s).Total.In >= midway })
		switch disturbance {
		case "kill":
			p.Kill()
			p = start(t, s)
		case "stop":
			p.Stop()
			p = start(t, s)
		case "reload":
			s.Write(t, "agent.toml", configOfJobs(round+1))
			s.Run(t, 0, "reload", "agent.toml")
		}
	}
	p.Kill()
	finish(t, s)

	for name := range jobs {
		want := calm.Finished(t, "out/"+name)
		if len(want) < len(lines)/20 {
			t.Fatalf("%s: the undisturbed run has only %d rows", name, len(want))
		}
		binary.SameLines(t, name, s.Finished(t, "out/"+name), want)
	}
	binary.WantText(t, s.Run(t, 0, "check", "agent.toml").Stdout(), "exactly once", "committed together with the source's position")
}
