package elasticsearch

import "fmt"

// idempotent reports whether an event that is delivered again is sure to find its own document.
func (s *sink) idempotent() bool {
	_, fixed := s.Index.Constant()
	return fixed && !s.AutoID && !s.DataStream && s.Pipeline == ""
}

// describeRepeats says what becomes of an event that is delivered again, with these very keys. The server knows an
// id only within one index, so each sentence also says how a repeat can get into another.
func (s *sink) describeRepeats() string {
	switch {
	case s.AutoID:
		return "a repeat adds a second document, since the server makes the ids"
	case s.Index.Timed():
		return "a repeat adds a second document if the index's name has moved on in between, " +
			`unless the event brings a "timestamp" header that is the same each time`
	case s.DataStream:
		return "a repeat adds a second document if the data stream has rolled over in between"
	}

	effect := "the sink discards repeats by event id"
	switch {
	case s.VersionHeader != "":
		effect = fmt.Sprintf("the sink discards a change whose header %q is no higher than the last with that %q", s.VersionHeader, s.IDHeader)
	case s.ordered() && s.usual == actionCreate && s.ActionHeader == "":
		effect = fmt.Sprintf("the sink discards any event whose header %q is already a document's id", s.IDHeader)
	case s.ordered():
		effect = fmt.Sprintf("a repeat changes the document with its header %q again, and may undo later changes until they are repeated too",
			s.IDHeader)
	case s.usual == actionIndex:
		effect = "a repeat replaces the document with its event id"
	}

	exception := "the index is an alias or data stream that has rolled over in between"
	if len(s.Index.Headers()) > 0 {
		exception = "a header in the index's name differs the second time, or " + exception
	}
	if s.Pipeline != "" {
		exception = "the ingest pipeline changes the id or index, or " + exception
	}
	return effect + ", unless " + exception
}
