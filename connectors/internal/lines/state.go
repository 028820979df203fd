package lines

// State is what a splitter has learned of its stream. A source that resumes streams saves it beside the position,
// before it sends the events that changed it. It may be newer than that position.
type State struct {
	// EndsInCR says that a CR alone ends a line.
	EndsInCR bool `json:"ends_in_cr,omitempty"`
	// Cut says that a dead letter holds only a part of its event, so the stream must not be deleted.
	Cut bool `json:"cut,omitempty"`
	// FirstPart and LastPart are the offsets of those parts of the latest multi-line event that outgrew the limit.
	FirstPart int64 `json:"first_part,omitempty"`
	LastPart  int64 `json:"last_part,omitempty"`
	// CSV is the layout of a CSV file. Until that is known, PreviousCSV is that of the file which it has replaced.
	CSV         CSVLayout `json:"csv,omitzero"`
	PreviousCSV CSVLayout `json:"previous_csv,omitzero"`
	Carry       Carry     `json:"carry,omitzero"`
}

// Resume returns a splitter for a file or pipe whose next byte is at offset, the start of an event.
// cursor is what [Splitter.Cursor] gave for that offset, or nil.
// Unlike a protocol's, the lines of such a stream may end in CR alone.
func (t Text) Resume(offset int64, cursor []byte, state State) *Splitter {
	s := t.NewSplitter(offset)
	s.state = state
	s.detectCR = !s.keepCR && s.container == nil
	if s.container != nil {
		s.container.restore(offset, cursor, state.Carry)
	}
	if s.csv != nil && state.CSV.Separator != "" {
		s.useLayout()
	}
	s.Reset(offset)
	return s
}

// State returns what to give to [Text.Resume].
func (s *Splitter) State() State { return s.state }

// Held returns how many bytes of memory the unfinished line and event take.
func (s *Splitter) Held() int {
	n := cap(s.held) + cap(s.joined.body) + cap(s.decoder.text)
	if s.container != nil {
		n += s.container.held()
	}
	if s.csv != nil {
		n += cap(s.csv.held.text) + cap(s.csv.object) + s.csv.record.Held()
	}
	return n
}
