package rolling

import "fmt"

// What became of a file whose events are lost.
const (
	fateGone    = "was removed or moved by another program"
	fateChanged = "was cut short or replaced"
)

// lose reports the committed events of a file that will never be finished. It is safe for concurrent use.
func (w *Writer) lose(e entry, fate string) {
	events := max(e.events, 1) // a bookmark of version 1 has no count
	why := "an unfinished file " + fate
	w.log.Error("delivered events are lost: "+why, "file", e.inUse, "events", events, "bytes", e.length)
	total := w.lostEvents.Add(events)
	w.health.Report("keeping delivered events", fmt.Errorf("%d delivered events are lost: %s", total, why))
	w.ledger.Lose(int(events))
}
