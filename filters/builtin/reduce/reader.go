package reduce

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// reader takes from an event what the config asks for.
type reader struct {
	groupBy              []expression.Place
	inputs               []input
	startsWhen, endsWhen *expression.Expression // each may be nil

	evaluator expression.Evaluator
	name      groupName
}

// input is where one item of "fields" gets its values.
type input struct {
	operation   operation
	value, when *expression.Expression // when may be nil
	needsObject bool
}

// groupOf returns an event's group. An event with nothing of group_by has none.
func (r *reader) groupOf(e pipeline.Event) (id groupID, hasKey bool, err error) {
	r.name.reset()
	for _, place := range r.groupBy {
		text := place.Text(e)
		if text == nil {
			err = breakage(place, e)
		}
		if err != nil {
			return id, false, err
		}
		r.name.add(text)
		hasKey = hasKey || text != nil
	}
	return groupID{name: r.name.String()}, hasKey || len(r.groupBy) == 0, nil
}

// breakage returns an error if a field is missing only because the body is broken JSON.
func breakage(place expression.Place, e pipeline.Event) error {
	if place.IsHeader() {
		return nil
	}
	if _, err := document.Of(e); err != nil {
		return document.Breakage(e.Body())
	}
	return nil
}

// partOf returns the summary of one event.
func (r *reader) partOf(e pipeline.Event, at int64) (summary, error) {
	part := summary{first: at, last: at, events: 1, cells: make([]cell, 0, len(r.groupBy)+len(r.inputs))}
	for _, place := range r.groupBy {
		part.cells = append(part.cells, cellOf(valueAt(place, e), at))
	}
	for i, in := range r.inputs {
		value, err := r.valueOf(in, e)
		if err != nil {
			return part, fmt.Errorf("field %d: %s: %w", i+1, in.operation, err)
		}
		part.cells = append(part.cells, cellOf(value, at))
	}
	starts, err := r.flagIf(r.startsWhen, e, startsRow)
	if err != nil {
		return part, fmt.Errorf("starts_when: %w", err)
	}
	ends, err := r.flagIf(r.endsWhen, e, endsRow)
	if err != nil {
		return part, fmt.Errorf("ends_when: %w", err)
	}
	part.flags = starts | ends
	return part, nil
}

func cellOf(value document.Value, at int64) cell {
	if isNil(value) {
		return cell{}
	}
	return cell{values: 1, at: at, value: value}
}

func isNil(value document.Value) bool { return value == nil || value.Kind() == document.Null }

func valueAt(place expression.Place, e pipeline.Event) document.Value {
	if !place.IsHeader() {
		return place.Field(e).Value()
	}
	if text := place.Text(e); text != nil {
		return jsonscan.AppendQuote(nil, text)
	}
	return nil
}

// valueOf returns nil if the event has no value for the input.
func (r *reader) valueOf(in input, e pipeline.Event) (document.Value, error) {
	if in.when != nil {
		holds, err := r.evaluator.Test(in.when, e)
		if !holds {
			return nil, err
		}
	}
	value, err := r.evaluator.JSON(in.value, e)
	switch {
	case err != nil || isNil(value):
		return nil, err
	case in.operation.takesNumbers():
		return parseNumber(value.Text())
	case in.needsObject && value.Kind() != document.Object:
		return nil, errors.New("the value is not a JSON object")
	}
	return bytes.Clone(value), nil
}

func (r *reader) flagIf(condition *expression.Expression, e pipeline.Event, flag flags) (flags, error) {
	if condition == nil {
		return 0, nil
	}
	holds, err := r.evaluator.Test(condition, e)
	if !holds {
		return 0, err
	}
	return flag, nil
}
