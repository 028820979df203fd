//go:build integration

package handover

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

const fileChannel = `
a1.channels.c.type = file
a1.channels.c.checkpointDir = @/channel/checkpoint
a1.channels.c.dataDirs = @/channel/data
a1.channels.c.minimumRequiredSpace = 1048576
a1.channels.c.checkpointInterval = 200
`

func TestFlumesFileChannelMustBeDrainedFirst(t *testing.T) {
	t.Parallel()
	h := newHost(t, toFiles+fileChannel+spool)
	config := h.Read(t, "flume.conf")
	h.Append(t, "no-sinks.conf", strings.Replace(config, "a1.sinks = k", "", 1))
	h.Append(t, "no-sources.conf", strings.Replace(config, "a1.sources = r", "a1.sources =", 1))
	h.drop("first", 200)
	h.runFlume("no-sinks.conf", "it has read the file", func() bool { return h.holds("spool/first.COMPLETED", "") })

	before := h.listing("channel")
	refusal := h.Run(t, 2, "agent", "-n", "a1", "-f", "flume.conf", "--data-dir", "data").Stderr()
	if !strings.Contains(refusal, "Drain it first: run Flume with a1.sources empty") || !slices.Equal(h.listing("channel"), before) {
		t.Fatalf("Sluice has touched the channel, or gives no advice:\n%s", refusal)
	}

	h.runFlume("no-sources.conf", "it has drained the channel", func() bool {
		return h.caughtUp() && !strings.Contains(h.Run(t, 0, "import", "flume.conf").Stderr(), "Drain it first")
	})
	before = h.listing("channel")
	h.drop("second", 200)
	h.sluice()
	if !slices.Equal(h.listing("channel"), before) {
		t.Error("Sluice has touched the drained channel")
	}
}

func (h *host) listing(dir string) (entries []string) {
	h.must(fs.WalkDir(os.DirFS(h.Dir), dir, func(path string, entry fs.DirEntry, err error) error {
		h.must(err)
		info, err := entry.Info()
		h.must(err)
		entries = append(entries, fmt.Sprint(path, info.Size(), info.ModTime()))
		return nil
	}))
	return entries
}
