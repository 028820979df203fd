//go:build integration

package handover

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const tail = toFiles + `
a1.sources = r
a1.sources.r.type = TAILDIR
a1.sources.r.channels = c
a1.sources.r.positionFile = @/positions.json
a1.sources.r.filegroups = app audit
a1.sources.r.filegroups.app = @/logs/app.*log
a1.sources.r.filegroups.audit = @/./audit/audit.log
a1.sources.r.headers.audit.kind = audit
`

func TestTailedFilesGoBackAndForth(t *testing.T) {
	t.Parallel()
	h := newHost(t, tail)
	// Flume can deliver a batch before it has noted the position.
	noted := func() bool { return h.holds("positions.json", fmt.Sprintf(`"pos":%d,`, h.lastLineEnd("logs/app.log"))) }
	grow := func() {
		h.write("audit/audit.log", 50)
		h.write("logs/app.log", 1000)
	}
	rotate := func(to string) { h.must(os.Rename(h.path("logs/app.log"), h.path(to))) }

	grow()
	h.Append(t, "logs/app.log", "line")
	h.flume(noted)
	h.Append(t, "logs/app.log", h.lines(1)[0][len("line"):]+"\n")
	grow()
	rotate("logs/app.log.1")
	grow()

	// Sluice is stopped while a program writes.
	sluice := h.startSluice()
	for round := 0; !sluice.Ended(); round++ {
		h.write("logs/app.log", 1)
		switch round {
		case 1000:
			sluice.Signal(os.Interrupt)
		case 20_000:
			sluice.Wait()
		}
	}
	if code := sluice.Wait(); code != 0 {
		t.Fatalf("sluice exited with %d", code)
	}
	grow()
	h.flume(noted)

	grow()
	sluice = h.startSluice()
	sluice.Until("it has saved its positions", func() bool {
		saved := func(name string) bool {
			return h.holds("data/sources/*/positions", fmt.Sprintf(`"position":%d,`, h.lastLineEnd(name)))
		}
		return saved("logs/app.log") && saved("audit/audit.log")
	})
	sluice.Kill()
	h.must(os.Truncate(h.path("audit/audit.log"), 0))
	h.write("audit/audit.log", 500) // past the offset in the stale position file
	grow()
	h.sluice()

	grow()
	h.flume(noted)
}

func (h *host) lastLineEnd(name string) int {
	return strings.LastIndexByte(h.Read(h.t, name), '\n') + 1
}
