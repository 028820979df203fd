package elasticsearch

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
)

// repeat is a delivered item whose event may have been delivered before.
type repeat struct {
	item
	// taken says that the index where it landed had its id already.
	taken bool
}

// foundTaken handles a create whose id has a document.
func (w *write) foundTaken(it item) {
	if w.sink.changes() {
		w.sink.repeats.Add(1)
		return
	}
	w.repeated = append(w.repeated, repeat{item: it, taken: true})
}

// mergeRepeats returns the items that leave each repeated event with one document, and with its latest content where
// the index allows that. Of several copies the oldest stays: every agent agrees on that one, so two that deliver an
// event at once cannot delete each other's. The only document that is ever deleted is the one just written.
func (w *write) mergeRepeats() (followUps []item) {
	copies := w.findCopies()
	for i := range w.repeated {
		r := &w.repeated[i]
		others := copies[i]
		if w.waits(r.item) || !r.taken && len(others) == 0 {
			continue
		}
		first := slices.MinFunc(append(others, r.writtenTo), compareGenerations)
		if first != r.writtenTo && !r.taken {
			followUps = append(followUps, w.followUp(r, removeCopy, target{r.writtenTo, actionDelete}))
		} else if len(others) > 0 {
			w.sink.env.Log.Warn("an event has documents from before and after a rollover, which earlier deliveries made",
				"index", w.sink.quote(r.index))
		}
		switch {
		case first == r.writtenTo && !r.taken:
		case !w.sink.replacesRepeats(), strings.HasPrefix(first, ".ds-"): // a data stream only appends
			w.sink.repeats.Add(1)
		default: // not through an alias, which may have rolled over since
			followUps = append(followUps, w.followUp(r, replaceFirst, target{first, actionIndex}))
		}
	}
	return followUps
}

func (w *write) followUp(r *repeat, purpose purpose, to target) item {
	it := r.item
	it.purpose = purpose
	it.target = to
	it.round = 0
	return w.bulk.encodeAgain(it)
}

// findCopies returns the other indexes that have the id of each of w.repeated, by its place there. The
// events are stored, so a failure here holds none back: an old index must not stop the stream.
func (w *write) findCopies() map[int][]string {
	type route struct{ name, writtenTo string }
	groups := map[route][]int{}
	for i := range w.repeated {
		if r := &w.repeated[i]; r.writtenTo != r.index && w.sink.RolloverLookback > 0 {
			key := route{r.index, r.writtenTo}
			groups[key] = append(groups[key], i)
		}
	}

	copies := map[int][]string{}
	if len(groups) == 0 {
		return copies
	}
	ctx := w.ctx
	if deadline, ok := ctx.Deadline(); ok { // the other half is for what follows from the search
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	for route, group := range groups {
		err := w.findCopiesOf(ctx, route.name, route.writtenTo, group, copies)
		switch {
		case err == nil:
		case statusOf(err) == http.StatusForbidden:
			w.sink.env.Log.Warn("a repeat after a rollover would get a second document, since older indexes cannot be searched; "+
				"give the user the privileges read, delete and maintenance, or set rollover_lookback = 0", "error", err)
		default:
			w.sink.env.Log.Warn("the search of older indexes failed, so a repeat after a rollover may get a second document", "error", err)
		}
	}
	return copies
}

// compareGenerations orders the indexes of an alias or data stream by the number that a rollover ends their names
// with. Shrinking or restoring an index changes only the start of its name.
func compareGenerations(a, b string) int {
	numberA := a[strings.LastIndexByte(a, '-')+1:]
	numberB := b[strings.LastIndexByte(b, '-')+1:]
	return cmp.Or(cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB), cmp.Compare(a, b))
}
