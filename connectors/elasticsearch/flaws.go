package elasticsearch

import "github.com/sluice-stream/sluice/pipeline/format"

// flawed sums up the stored documents of one batch that have one flaw.
type flawed struct {
	count   int64
	example item
}

// noteFlaws is called once an item is stored, so that a retry does not count twice.
func (w *write) noteFlaws(it *item) {
	if it.flaws.BrokenJSON {
		w.brokenJSON = flawed{w.brokenJSON.count + 1, *it}
	}
	if it.flaws.BadTime {
		w.badTimes = flawed{w.badTimes.count + 1, *it}
	}
}

func (w *write) reportFlaws() {
	w.sink.invalidJSON.Add(w.brokenJSON.count)
	w.warn(w.brokenJSON, "bodies start with { but are not valid JSON, so each was stored as one string; "+
		"look for an interceptor that edits JSON as text, or for records that are cut or span several lines")
	w.sink.invalidTimes.Add(w.badTimes.count)
	w.warn(w.badTimes, "events have a "+format.TimestampField+` or a header "timestamp" that is no date, so their documents got another time; `+
		"parse it with a date interceptor")
}

func (w *write) warn(f flawed, message string) {
	if f.count > 0 {
		w.sink.env.Log.Warn(message, "events", f.count, "index", w.sink.quote(f.example.index), "example_event", w.batch.At(f.example.event).ID())
	}
}
