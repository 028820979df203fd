//go:build integration

package handover

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/spooldir"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const spool = `
a1.sources = r
a1.sources.r.type = spooldir
a1.sources.r.channels = c
a1.sources.r.spoolDir = @/spool
`

func (h *host) drop(name string, lines int) {
	h.write("staged", lines)
	h.must(os.MkdirAll(h.path("spool"), 0o755))
	h.must(os.Rename(h.path("staged"), h.path("spool/"+name)))
}

func TestCompletedFilesAreNotReadAgain(t *testing.T) {
	for policy, marks := range map[string]string{"rename": "spool/", "tracker_dir": "spool/.flumespool/"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, toFiles+spool+"a1.sources.r.trackingPolicy = "+policy)
			marked := func(name string) func() bool { return func() bool { return h.holds(marks+name+".COMPLETED", "") } }
			h.drop("first", 200)
			h.flume(marked("first"))
			h.drop("second", 200)
			h.sluice()
			if !marked("second")() {
				t.Fatalf("Sluice left no mark in %s", marks)
			}
			h.drop("third", 200)
			h.flume(marked("third"))
		})
	}
}

func TestHalfReadSpoolFileGoesBackAndForth(t *testing.T) {
	t.Parallel()
	h := newHost(t, toFiles+spool)
	h.drop("big", 30_000)

	// With no sink, Flume gets as far as its channel has room: one batch of 100.
	h.Append(t, "stuck.conf", strings.ReplaceAll(spool, "@", h.Dir)+"a1.channels = c\na1.channels.c.type = memory\n")
	h.runFlume("stuck.conf", "it has noted its place", func() bool {
		const avroMarker = 16 // ends the header, and each block
		meta, _ := os.ReadFile(h.path("spool/.flumespool/.flumespool-main.meta"))
		return len(meta) > avroMarker && strings.Count(string(meta), string(meta[len(meta)-avroMarker:])) > 1
	})
	h.want = h.want[100:]

	// Sluice's sink is held until it stops, so that it cannot get far either.
	h.must(os.Rename(h.path("spool/big"), h.path("staged")))
	sluice := agenttest.Start(t, agenttest.Setup{Dir: h.Dir, Components: []pipeline.Definition{spooldir.Source}, Config: `
agent.shutdown_timeout = "2m"
sources.r = { type = "spooldir", channels = "c", path = "spool" }
channels.c = { type = "memory", capacity = 100 }
sinks.k = { type = "capture", channel = "c" }`})
	held, hold := context.WithCancel(t.Context())
	sluice.Intercept("k", func(ctx context.Context, _ *pipeline.Batch) error {
		for hold(); !strings.Contains(sluice.Log(), "stopping") && ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	h.must(os.Rename(h.path("staged"), h.path("spool/big")))
	<-held.Done()
	h.must(sluice.Stop())
	if !h.holds("spool/big", "") {
		t.Fatal("Sluice has left nothing for Flume")
	}
	h.Append(t, "out/sluice", strings.Join(agenttest.Bodies(sluice.Received("k")), "\n"))

	h.flume(func() bool { return h.holds("spool/big.COMPLETED", "") })
}
