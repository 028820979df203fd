package rolling

import "fmt"

// What became of a file whose events are lost.
const (
	fateGone    = "was removed or moved by another program"
	fateChanged = "was cut short or replaced"
)

// lossCounter is a ledger that moves events from delivered to lost in the agent's account.
type lossCounter interface {
	Lose(events int, why string)
}

// lose reports the committed events of a file that will never be finished. It is safe for concurrent use.
func (w *Writer) lose(e entry, fate string) {
	events := max(e.events, 1) // a bookmark of version 1 has no count
	why := "an unfinished file " + fate
	w.log.Error("delivered events are lost: "+why, "file", e.inUse, "events", events, "bytes", e.length)
	total := w.lostEvents.Add(events)
	w.health.Report("keeping delivered events", fmt.Errorf("%d delivered events are lost: %s", total, why))
	if account, ok := w.ledger.(lossCounter); ok {
		account.Lose(int(events), why)
	}
}
