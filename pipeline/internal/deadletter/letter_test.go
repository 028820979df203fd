package deadletter

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
)

func TestACutLetterWithoutItsHeaderIsKnownByItsReason(t *testing.T) {
	for _, c := range []struct {
		stage, reason string
		cut           bool
	}{
		{"source in", "the line at offset 6 has 2097152 bytes, and only the first 1048576 are kept here; raise the source's max_event_size", true},
		{"source in", "the lines from offset 0 are part of a multi-line event of more than 1048576 bytes", true},
		{"source in", "the message is larger than 1024 bytes, and only those were kept", true},
		{"source in", "the message has more than 1024 bytes, and only those are kept here", true},
		{"source in", "the connection ended after 3 of the message's 9 bytes", true},
		{"source in", "the event has more than 1024 headers", true},
		{"source in", "the line at offset 0 is not valid UTF-16", false},
		{"interceptor parse", "the event has more than 1024 headers", false},
	} {
		e := pipeline.NewBatch().Add([]byte("body"))
		e.SetHeader(flat.DeadSource, []byte("in"))
		e.SetHeader(flat.DeadStage, []byte(c.stage))
		e.SetHeader(flat.DeadReason, []byte(c.reason))
		if got := letterOf(journal.Entry{Event: e}).Cut; got != c.cut {
			t.Errorf("%s: %q counts as cut: %v", c.stage, c.reason, got)
		}
	}
}
