package elasticsearch

import (
	"fmt"
	"strings"
)

// idempotent reports whether an event that is delivered again is sure to find its own document.
func (s *sink) idempotent() bool {
	_, fixed := s.Index.Constant()
	return fixed && !s.AutoID && !s.DataStream && s.Pipeline == ""
}

// describeRepeats says what becomes of an event that is delivered again, with these very keys. The server knows an
// id only within one index, so each sentence also says how a repeat can get into another.
func (s *sink) describeRepeats() string {
	if s.AutoID {
		return "a repeat adds a second document, since the server makes the ids"
	}
	var exceptions []string
	if s.Index.Timed() {
		exceptions = append(exceptions, `the source reads it again once the index's name has moved on, and it has no "timestamp" header that stays the same`)
	}
	if len(s.Index.Names()) > 0 {
		exceptions = append(exceptions, "a header or field in the index's name differs the second time")
	}
	if s.Pipeline != "" {
		exceptions = append(exceptions, "the ingest pipeline changes the id or index")
	}
	if s.changes() || s.RolloverLookback == 0 {
		exceptions = append(exceptions, "the index is an alias or data stream that has rolled over in between")
	} else {
		exceptions = append(exceptions, fmt.Sprintf("the index is an alias or data stream that has rolled over in between, "+
			"and either more than %d times, or its indexes are not named as one series, or the search or the delete there fails", s.RolloverLookback))
	}
	return s.effectOfRepeat() + ", unless " + strings.Join(exceptions, ", or ")
}

func (s *sink) effectOfRepeat() string {
	switch {
	case s.VersionHeader != "" && s.ChangesIndex != "":
		effect := fmt.Sprintf("the sink discards a change whose header %q is lower than the last with that %q", s.VersionHeader, s.IDHeader)
		if !s.ownVersions() {
			effect += " (from Kafka, if both events kept the ids of records of one log)"
		}
		return effect
	case s.ownVersions():
		return fmt.Sprintf("the sink discards a change whose header %q is lower than that of the document with its %q, if there is one",
			s.VersionHeader, s.IDHeader)
	case s.changes() && s.ChangesIndex != "" && (s.usual == actionUpdate || s.ActionHeader != ""):
		return fmt.Sprintf("a repeat changes the document with its header %q again, or is a dead letter if it is a merge that another has followed, "+
			"and one that the source reads again may undo later changes until they are repeated too", s.IDHeader)
	case s.changes():
		return fmt.Sprintf("a repeat changes the document with its header %q again, "+
			"and one that the source reads again may undo later changes until they are repeated too", s.IDHeader)
	case s.ordered():
		return fmt.Sprintf("the sink discards any event whose header %q is already a document's id", s.IDHeader)
	case s.usual == actionIndex:
		return "a repeat replaces the document with its event id"
	case s.replacesRepeats():
		return "a repeat replaces the document with its event id, or is discarded where the index only takes new ones"
	}
	return "the sink discards repeats by event id"
}
