package agent_test

import (
	"fmt"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func numbered(n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprint(i))
	}
	return bodies
}

func wantBodies(t *testing.T, got []agenttest.Event, want ...string) {
	t.Helper()
	if bodies := agenttest.Bodies(got); !slices.Equal(bodies, want) {
		t.Fatalf("got %d events %.20q, want %d %.20q", len(bodies), bodies[:min(len(bodies), 20)], len(want), want[:min(len(want), 20)])
	}
}

func stop(t *testing.T, a *agenttest.Agent) {
	t.Helper()
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
}

func TestEventsKeepTheirOrderThroughEachChannel(t *testing.T) {
	for _, channel := range []string{"memory", "file"} {
		t.Run(channel, func(t *testing.T) {
			a := agenttest.Start(t, agenttest.Setup{Config: `
				sources.in = { type = "feed", channels = "c", batch_size = 70 }
				channels.c = { type = "` + channel + `", capacity = 500 }
				sinks.out = { type = "capture", channel = "c", batch_size = 33 }`})
			want := numbered(10_000)
			a.Feed("in", agenttest.Lines(want...)...)
			wantBodies(t, a.Await("out", len(want)), want...)
			stop(t, a)
		})
	}
}
