package reduce

import (
	"bytes"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// summaryField is the member of a row that describes it.
const summaryField = "reduce"

// closedRow is a row that has left the state.
type closedRow struct {
	summary
	// collected holds the items of each column.
	collected [][][]byte
	// closedBy is the key of the rule that closed it.
	closedBy string
}

func (r *closedRow) emit(run *state.Run, l *layout) {
	results := make([]document.Value, len(l.Columns))
	var body tree
	for i, c := range l.Columns {
		results[i] = c.result(r.cells[i], r.collected[i])
		if c.isBody() {
			body.text = results[i]
		}
	}
	for i, c := range l.Columns {
		if len(c.Path) > 0 && results[i] != nil {
			body.set(c.Path, results[i])
		}
	}
	start, end := r.span(l)
	body.set([]string{summaryField}, r.describe(start, end))

	e := run.Emit(body.appendTo(nil))
	format.SetEventTime(e, time.UnixMilli(start))
	for i, c := range l.Columns {
		if c.Header != "" && results[i] != nil {
			e.SetHeader(c.Header, results[i].Text())
		}
	}
}

// span returns the bounds of a plain window, and otherwise the times of the first and the last event.
func (r *closedRow) span(l *layout) (start, end int64) {
	if !l.isPlainWindow() {
		return r.first, r.last
	}
	start = l.windowStart(r.first)
	return start, start + l.Window
}

func (r *closedRow) describe(start, end int64) []byte {
	iso := func(millis int64) []byte { return datetime.AppendISO8601(nil, time.UnixMilli(millis).UTC()) }
	text := fmt.Appendf(nil, `{"start":"%s","end":"%s","events":%d,"closed_by":"%s"`, iso(start), iso(end), r.events, r.closedBy)
	if r.flags&partial != 0 {
		text = append(text, `,"partial":true`...)
	}
	return append(text, '}')
}

func listOf(items [][]byte) []byte {
	return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
}

func concatenate(items [][]byte, separator string) []byte {
	texts := make([][]byte, len(items))
	for i, item := range items {
		texts[i] = document.Value(item).Text()
	}
	return jsonscan.AppendQuote(nil, bytes.Join(texts, []byte(separator)))
}

func mergeAll(objects [][]byte) []byte {
	var merged tree
	for _, object := range objects {
		merged.merge(object, 0)
	}
	return merged.appendTo(nil)
}
