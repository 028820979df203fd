package reduce

import (
	"math"
	"slices"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
)

// layout is all that it takes to finish the rows of a config, with no event at hand. It is stored, so it holds no
// expression: one may contain a secret. Times are in milliseconds, and 0 turns a rule off.
type layout struct {
	Window        int64 `json:"window"`
	Gap           int64 `json:"gap"`
	Timeout       int64 `json:"timeout"`
	MaxEvents     int64 `json:"max_events"`
	HasConditions bool  `json:"has_conditions"`
	// Columns are those of group_by, and then those of fields.
	Columns []column `json:"columns"`

	prefix string // of its keys
}

// column is one value of a row. With neither a header nor a path, it is the whole body.
type column struct {
	Operation operation `json:"operation"`
	Header    string    `json:"header,omitempty"`
	Path      []string  `json:"path,omitempty"`
	Separator string    `json:"separator,omitempty"`
}

func (c column) isBody() bool { return c.Header == "" && len(c.Path) == 0 }

func (c column) overlaps(other column) bool {
	shared := min(len(c.Path), len(other.Path))
	if shared == 0 {
		return c.Header == other.Header && len(c.Path) == len(other.Path)
	}
	return slices.Equal(c.Path[:shared], other.Path[:shared])
}

// deadline returns the first time that a row cannot reach, and the key of the rule that says so.
func (l *layout) deadline(row summary) (at int64, rule string) {
	at = math.MaxInt64
	consider := func(key string, length, from int64) {
		if length > 0 && from+length < at {
			at = from + length
			rule = key
		}
	}
	consider("window", l.Window, l.windowStart(row.first))
	consider("gap", l.Gap, row.last)
	consider("timeout", l.Timeout, row.first)
	return at, rule
}

// isPlainWindow reports whether a window is the only rule.
func (l *layout) isPlainWindow() bool {
	return l.Gap == 0 && l.Timeout == 0 && l.MaxEvents == 0 && !l.HasConditions
}

// windowStart returns the time itself if there are no windows.
func (l *layout) windowStart(at int64) int64 { return keyed.Floor(at, max(l.Window, 1)) }

// bucket returns the length of the periods whose events may share a part, since they all end up in one row and their
// order does not matter. It returns 0 if each event needs a part of its own.
func (l *layout) bucket() int64 {
	collects := slices.ContainsFunc(l.Columns, func(c column) bool { return c.Operation.collects() })
	if collects || l.HasConditions || l.MaxEvents > 0 || l.Timeout > 0 || l.Window > 0 && l.Gap > 0 {
		return 0
	}
	return max(l.Window, l.Gap)
}

// period returns the times of the events that may join or precede a part. Once the watermark is at end, none can.
func (l *layout) period(part summary) (start, end int64) {
	length := max(l.bucket(), 1)
	start = keyed.Floor(part.first, length)
	return start, start + length
}

// foldTime returns when to fold a part. Unless it may close its row, it waits for the others of its second, so that
// they share a timer.
func (l *layout) foldTime(part summary) int64 {
	_, end := l.period(part)
	if l.bucket() > 0 || l.MaxEvents > 0 || part.flags&(startsRow|endsRow) != 0 {
		return end
	}
	deadline, _ := l.deadline(part)
	return min(nextSecond(part.first), deadline)
}

func nextSecond(at int64) int64 { return keyed.Floor(at, 1000) + 1000 }
