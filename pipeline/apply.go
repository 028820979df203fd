package pipeline

import (
	"cmp"
	"context"
	"slices"
)

// Step is an interceptor or selector at its place in a source's chain.
type Step struct {
	// Name keeps the ids of events emitted here apart from those emitted by other steps.
	Name        string
	Interceptor Interceptor
	// When, if set, limits the step to the events that it accepts. The others pass untouched.
	When func(Event) bool
	// Trace asks for [Result.Effects] on this many events.
	Trace int
	// Divisible, if set, lets a step whose output is large stop before an event that it accepts; see [Result.Rest].
	Divisible func(Event) bool
}

// Result is what a step did to a batch.
type Result struct {
	Added    int
	Filtered int
	Failures []Failure
	// Effects describes the first events that the step saw: as many as [Step.Trace], or fewer if they are large.
	Effects []Effect
	// Rest, if set, holds the events from where the step stopped. They have left the batch, and have yet to enter the step.
	Rest *Batch
}

// Failure is an event that can never pass a stage.
type Failure struct {
	// Event is the event as it entered the stage. It is valid until its batch is released.
	Event  Event
	Reason string
	// Index is where the event stood in the batch.
	Index int
}

// Apply runs the step on b and settles its verdicts: afterwards b holds the kept and emitted events, in order.
// After an error or a panic b is as it was.
func (s Step) Apply(ctx context.Context, b *Batch) (Result, error) {
	entered, chosen, marked := b.events, b.spare[1][:0], b.marked
	if b.places = b.places[:0]; s.When == nil {
		chosen = append(chosen, entered...)
	} else {
		for i := range entered {
			if s.When(Event{b, i}) {
				chosen, b.places = append(chosen, entered[i]), append(b.places, int32(i))
			}
		}
	}
	if len(chosen) == 0 {
		return Result{}, nil
	}

	// The step edits a copy of the index. Restore finds the original in spare[0].
	merged := b.spare[0][:0]
	b.events, b.spare[0], b.editing, b.edited = chosen, entered, 0, false
	kept, free, data, headers := entered, merged, b.data, b.headers
	defer func() {
		b.spare = [2][]entry{free, b.events}
		b.events, b.data, b.headers = kept, data, headers
		b.emitted, b.editing, b.reasons, b.marked = 0, 0, nil, marked
		b.divisible = nil
	}()
	b.divisible = s.Divisible
	b.partLimit = b.memory() + partBytes
	var result Result
	if err := s.Interceptor.Intercept(ctx, b); err != nil {
		result.Rest = b.divide(err, entered)
		if result.Rest == nil {
			return Result{}, err
		}
		entered = entered[:len(entered)-result.Rest.Len()]
		chosen = b.events[:b.Len()]
		kept = entered
	}
	result.Effects = b.effects(entered, s.Trace)
	if !b.edited {
		return result, nil
	}

	if data, headers = b.data, b.headers; b.emitted == 0 && b.reasons == nil && len(chosen) == len(entered) {
		kept, b.events = compact(b.events), entered
		result.Filtered = len(entered) - len(kept)
		return result, nil
	}
	kept, free = s.merge(b, entered, merged, &result), entered
	return result, nil
}

// place returns where event i of a running step stood before the step.
func (b *Batch) place(i int) int {
	if len(b.places) == 0 {
		return i
	}
	return int(b.places[i])
}

// compact is merge, in place, for the usual step: one that saw every event, and failed and emitted none.
func compact(events []entry) []entry {
	kept := 0
	for i := range events {
		if e := &events[i]; e.marks&dropped == 0 {
			if kept != i {
				events[kept] = *e
			}
			events[kept].marks = 0
			kept++
		}
	}
	return events[:kept]
}

// merge appends to out the events that the step passed over, kept or emitted.
func (s Step) merge(b *Batch, entered, out []entry, result *Result) []entry {
	chosen, children := b.events[:b.Len()], b.events[b.Len():]
	slices.SortStableFunc(children, func(x, y entry) int { return cmp.Compare(x.parent, y.parent) })

	var failures failures
	next := 0
	for i := range chosen {
		e := &chosen[i]
		from := b.place(i)
		out, next = append(out, entered[next:from]...), from+1

		verdict := e.marks
		switch {
		case verdict&failed != 0:
			failures.add(b, entered[from], from, b.reasons[i])
		case verdict&dropped != 0:
			result.Filtered++
		default:
			e.marks = 0
			out = append(out, *e)
		}

		for nth := 0; len(children) > 0 && int(children[0].parent) == i; children = children[1:] {
			if child := children[0]; verdict&failed == 0 && child.marks&dropped == 0 {
				child.id, child.marks = entered[from].id.child(s.Name, nth, b.body(&child)), 0
				out = append(out, child)
				result.Added++
				nth++
			}
		}
	}
	result.Failures = failures.list
	return append(out, entered[next:]...)
}

// Failures takes out of b the events that were failed outside a step: by a source, or during a tick.
func (b *Batch) Failures() []Failure {
	if !b.marked {
		return nil
	}
	var failures failures
	kept := b.events[:0]
	for i, e := range b.events {
		if e.marks&failed != 0 {
			failures.add(b, e, i, b.reasons[i])
		} else {
			e.marks = 0
			kept = append(kept, e)
		}
	}
	b.events, b.editing, b.reasons, b.marked = kept, 0, nil, false
	return failures.list
}

// failures keeps failed events in an index of their own, over the bytes of the batch that they left.
type failures struct {
	held *Batch
	list []Failure
}

func (f *failures) add(b *Batch, e entry, index int, reason string) {
	if f.held == nil {
		f.held = &Batch{data: slices.Clip(b.data), headers: slices.Clip(b.headers)}
	}
	e.marks = 0
	f.held.events = append(f.held.events, e)
	f.list = append(f.list, Failure{Event{f.held, len(f.list)}, reason, index})
}
