package pipeline

// Size measures events by number and by bytes. An event's bytes are its body and its headers' names and values.
type Size struct {
	Events int
	Bytes  int64
}

// Plus returns the sum of two sizes.
func (s Size) Plus(o Size) Size { return Size{s.Events + o.Events, s.Bytes + o.Bytes} }

// Minus returns what is left of s without o.
func (s Size) Minus(o Size) Size { return Size{s.Events - o.Events, s.Bytes - o.Bytes} }

// Min returns the tighter bound in each dimension.
func (s Size) Min(o Size) Size { return Size{min(s.Events, o.Events), min(s.Bytes, o.Bytes)} }

// Within reports whether s exceeds limit in neither dimension.
func (s Size) Within(limit Size) bool { return s.Events <= limit.Events && s.Bytes <= limit.Bytes }
