package flat

import (
	"cmp"
	"slices"
)

// Filter is one call of an interceptor or selector. Package batches documents its fields.
type Filter struct {
	Name      string
	Edit      func(*Batch) error
	When      func(Event) bool
	Divisible func(Event) bool
	// TakesDrafts says that the filter is [DraftAware].
	TakesDrafts bool
	// Always calls Edit even if there is no event for it.
	Always bool
	// Observe is told the effect on each of the first Trace events, until it returns false.
	Trace   int
	Observe func(Effect) (more bool)
}

// Result is what a filter did to a batch.
type Result struct {
	Added    int
	Filtered int
	Replaced int
	Failures []Failure
	Rest     *Batch
	SetIDs   bool
}

// Apply runs the filter on b and settles its verdicts. After an error or a panic b is as it was.
func (f Filter) Apply(b *Batch) (Result, error) {
	entered := b.events
	chosen, undecided := f.choose(b)
	if len(chosen) == 0 && len(undecided) == 0 && !f.Always {
		return Result{}, nil
	}

	// end is what b holds afterwards. It starts as what b holds now, and changes only once the filter has succeeded.
	end := contents{events: entered, free: b.original[:0], data: b.data, headers: b.headers, marked: b.marked}
	defer b.endFilter(&end)
	b.beginFilter(chosen, f.Divisible)

	var result Result
	if err := f.edit(b); err != nil {
		result.Rest = b.divide(err, entered)
		if result.Rest == nil {
			return Result{}, err
		}
		entered = entered[:len(entered)-result.Rest.Len()]
		end.events = entered
		undecided = slices.DeleteFunc(undecided, func(u undecidedEvent) bool { return u.place >= len(entered) })
	}
	result.SetIDs = b.setIDs
	f.observe(b, entered, undecided)
	if !b.edited && len(undecided) == 0 {
		return result, nil
	}

	if b.emitted == 0 && b.reasons == nil && b.Len() == len(entered) {
		end.events = compact(b.events)
		b.events = entered // becomes scratch space
		result.Filtered = len(entered) - len(end.events)
	} else {
		end.events = f.merge(b, entered, undecided, end.free, &result)
		end.free = entered
	}
	end.data = b.data
	end.headers = b.headers
	return result, nil
}

func (f Filter) edit(b *Batch) error {
	if b.Len() == 0 && !f.Always {
		return nil
	}
	return f.Edit(b)
}

// contents is what a batch holds between two filters.
type contents struct {
	events  []entry
	free    []entry // an index that nothing uses
	data    []byte
	headers []header
	marked  bool
}

// beginFilter makes the chosen entries the batch's index, and keeps the original for [Event.Restore].
func (b *Batch) beginFilter(chosen []entry, divisible func(Event) bool) {
	b.filtering = true
	b.original = b.events
	b.events = chosen
	b.editing = 0
	b.edited = false
	b.setIDs = false
	b.divisible = divisible
	b.partLimit = b.Memory() + partBytes
}

func (b *Batch) endFilter(end *contents) {
	b.filtering = false
	b.original = end.free
	b.scratch = b.events
	b.events = end.events
	b.data = end.data
	b.headers = end.headers
	b.marked = end.marked
	b.emitted = 0
	b.editing = 0
	b.reasons = nil
	b.insertedReasons = nil
	b.divisible = nil
}

// place returns where event i of a running filter stood before the filter.
func (b *Batch) place(i int) int {
	if len(b.places) == 0 {
		return i
	}
	return int(b.places[i])
}

// compact is merge, in place, for the usual filter: one that saw every event, and failed and emitted none.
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

// merge appends to out the events that the filter passed over, kept or emitted.
func (f Filter) merge(b *Batch, entered []entry, undecided []undecidedEvent, out []entry, result *Result) []entry {
	chosen := b.events[:b.Len()]
	children := b.events[b.Len():]
	slices.SortStableFunc(children, func(x, y entry) int {
		return cmp.Or(cmp.Compare(x.parent, y.parent), cmp.Compare(y.marks&inserted, x.marks&inserted))
	})

	var failures failures
	next := 0
	passOver := func(end int) {
		for ; len(undecided) > 0 && undecided[0].place < end; undecided = undecided[1:] {
			place := undecided[0].place
			out = append(out, entered[next:place]...)
			failures.add(b, entered[place], place, undecided[0].reason)
			next = place + 1
		}
		out = append(out, entered[next:end]...)
	}
	placeInserted := func(before int) {
		for ; len(children) > 0 && int(children[0].parent) == before && children[0].marks&inserted != 0; children = children[1:] {
			child := children[0]
			switch {
			case child.marks&dropped != 0:
				continue
			case child.marks&failed != 0:
				failures.add(b, child, next, b.insertedReasons[child.id])
			default:
				child.marks = 0
				out = append(out, child)
			}
			result.Added++
		}
	}
	for i := range chosen {
		e := &chosen[i]
		from := b.place(i)
		passOver(from)
		placeInserted(i)
		next = from + 1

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

		addedBefore := result.Added
		for nth := 0; len(children) > 0 && int(children[0].parent) == i; children = children[1:] {
			if child := children[0]; verdict&failed == 0 && child.marks&dropped == 0 {
				if child.marks&identified == 0 {
					child.id = entered[from].id.child(f.Name, nth, b.body(&child))
				}
				child.marks = 0
				out = append(out, child)
				result.Added++
				nth++
			}
		}
		if verdict&dropped != 0 && result.Added > addedBefore {
			result.Replaced++
		}
	}
	passOver(len(entered))
	placeInserted(len(chosen))
	result.Failures = failures.list
	return out
}
