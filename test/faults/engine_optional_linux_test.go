//go:build integration

package faults

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestAnOptionalChannelWhoseDiskHangsSlowsNoOther(t *testing.T) {
	t.Parallel()
	main := newReceiver(t, nil)
	debug := newReceiver(t, nil)
	s := binary.In(t, map[string]string{"data/channels/debug/spare.tmp": "", "agent.toml": `
		sources.in = { type = "http", listen = "127.0.0.1:0", format = "lines", selector = "both", channels = ["c", "debug"] }
		selectors.both = { type = "replicating", optional = "debug" }
		channels = { c.type = "memory", debug.type = "file" }` + main.sink("out", "c") + debug.sink("debug", "debug")})
	// The channel's first put opens this file for writing, and the kernel makes that wait while a lease is held.
	leased, err := os.Open(filepath.Join(s.Dir, "data/channels/debug/spare.tmp"))
	must(t, err)
	defer leased.Close()
	_, err = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	must(t, err)

	p := startAgent(t, s)
	want := binary.Numbered("event %06d", 0, 5)
	for _, line := range want {
		if status := post(p.Address("source="), line); status != http.StatusOK {
			t.Fatalf("the answer is %d", status)
		}
	}
	main.await(p, 5)
	if got := debug.received(); got != nil {
		t.Fatalf("the optional channel does not hang: its sink has %q", got)
	}
	_, err = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	must(t, err)
	debug.await(p, 5)
	p.Stop()
	binary.SameLines(t, "the optional sink", debug.received(), want)
}
