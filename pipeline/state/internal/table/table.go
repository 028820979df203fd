// Package table holds the keys, values and timers of one filter in memory, as a log of records with an index.
//
// A write only appends a record. So undoing writes is cutting the log back, and what a checkpoint must store is the
// log's end. Each checkpoint also moves a few of the oldest records that are still in use to the end, and then drops
// the pages that they were in. That keeps both the memory and the stored changes in proportion to what is live, and
// there is never a pause for a snapshot.
package table

import (
	"cmp"
	"iter"
	"strings"

	"github.com/google/btree"
)

// What a record is taken to need besides its key and value: its header and slot, and for a timer its place in the order.
const (
	valueOverhead = 32
	timerOverhead = 128
	treeDegree    = 32
)

// Table is not safe for concurrent use.
type Table struct {
	pages pages
	index index
	// ordered holds the timers by time, and the values by key. It has no tree of values until the first scan.
	ordered [kinds]*btree.BTreeG[sortKey]
	size    Size
	// liveBytes is what the records in the index take in the pages.
	liveBytes int64
	undo      []write

	// stored is where the records start that no change holds yet.
	stored place
	// number and oldest are those of the last change.
	number, oldest uint64
	nextSwept      int
}

// Size measures a table. It includes values that have expired, until they are swept.
type Size struct {
	Keys, Timers, Bytes int64
}

type sortKey struct {
	time int64
	key  string
}

func newTree() *btree.BTreeG[sortKey] {
	return btree.NewG(treeDegree, func(a, b sortKey) bool {
		return cmp.Or(cmp.Compare(a.time, b.time), strings.Compare(a.key, b.key)) < 0
	})
}

// A write holds the addresses of a new record and of the one that it replaced, if any.
type write struct {
	added, replaced address
	replaces        bool
}

// New returns an empty table whose first change follows the one with this number.
func New(number uint64) *Table {
	t := &Table{index: newIndex(), number: number}
	t.ordered[EventTimer] = newTree()
	t.ordered[ClockTimer] = newTree()
	return t
}

// Size returns the table's size.
func (t *Table) Size() Size { return t.size }

// Get returns the record with a key, even if it has expired.
func (t *Table) Get(kind Kind, key []byte) (Record, bool) {
	p, r := t.index.find(&t.pages, kind, key)
	return r, p.found
}

// Put adds or replaces a record.
func (t *Table) Put(r Record) { t.undo = append(t.undo, t.put(r)) }

// Delete removes the record with a key, if there is one.
func (t *Table) Delete(kind Kind, key []byte) {
	p, _ := t.index.find(&t.pages, kind, key)
	if !p.found {
		return
	}
	replaced := t.remove(p)
	added := t.pages.append(Record{Kind: kind, Key: key, Time: Never}, deletesFlag, t.number+1)
	t.undo = append(t.undo, write{added: added, replaced: replaced, replaces: true})
}

func (t *Table) put(r Record) write {
	p, _ := t.index.find(&t.pages, r.Kind, r.Key)
	w := write{added: t.pages.append(r, 0, t.number+1), replaces: p.found}
	if p.found {
		w.replaced = t.index.slots[p.at].address()
	}
	t.link(p, w.added)
	return w
}

// link makes the record at an address the one that a probe's key leads to.
func (t *Table) link(p probe, a address) {
	var old Record
	if p.found {
		old = t.count(t.index.slots[p.at].address(), -1)
	}
	t.index.set(p, a)
	added := t.count(a, +1)
	tree := t.ordered[added.Kind]
	if tree == nil || p.found && old.Time == added.Time {
		return
	}
	if p.found {
		tree.Delete(sortKey{old.Time, string(old.Key)})
	}
	tree.ReplaceOrInsert(sortKey{added.Time, string(added.Key)})
}

// remove takes a record out of the index, and returns its address.
func (t *Table) remove(p probe) address {
	a := t.index.slots[p.at].address()
	t.index.remove(p)
	r := t.count(a, -1)
	if tree := t.ordered[r.Kind]; tree != nil {
		tree.Delete(sortKey{r.Time, string(r.Key)})
	}
	return a
}

// valueSize is what a value adds to [Size.Bytes].
func valueSize(r Record) int64 { return int64(len(r.Key) + len(r.Value) + valueOverhead) }

// count notes that the record at an address has entered the index, or with a sign of -1 that it has left.
// It returns the record, with the time by which it is ordered.
func (t *Table) count(a address, sign int64) Record {
	data := t.pages.from(a)
	r, size := readRecord(data)
	page := t.pages.pageOf(a)
	page.live += int(sign)
	t.liveBytes += sign * int64(size)
	switch r.Kind {
	case Value:
		t.size.Keys += sign
		t.size.Bytes += sign * valueSize(r)
		page.firstExpiry = min(page.firstExpiry, r.Time)
		r.Time = 0 // values are in order of key alone
	case EventTimer, ClockTimer:
		t.size.Timers += sign
		t.size.Bytes += sign * int64(2*len(r.Key)+timerOverhead)
	}
	if sign > 0 {
		data[0] &^= deadFlag
	} else {
		data[0] |= deadFlag
	}
	return r
}

// Savepoint is a moment that a table can go back to, until its next change is taken.
type Savepoint struct {
	writes int
	end    place
}

// Savepoint returns the present moment.
func (t *Table) Savepoint() Savepoint { return Savepoint{len(t.undo), t.pages.end()} }

// Rollback undoes the writes since a savepoint.
func (t *Table) Rollback(to Savepoint) {
	for i := len(t.undo) - 1; i >= to.writes; i-- {
		w := t.undo[i]
		r, _ := readRecord(t.pages.from(w.added))
		p, _ := t.index.find(&t.pages, r.Kind, r.Key)
		if w.replaces {
			t.link(p, w.replaced)
		} else {
			t.remove(p)
		}
	}
	t.undo = t.undo[:to.writes]
	t.pages.truncate(to.end)
}

// Written returns the bytes that the log holds, including those that are no longer in use.
func (t *Table) Written() int64 { return t.pages.bytes }

// FirstDue returns the time of the first timer of a kind, or [Never].
func (t *Table) FirstDue(kind Kind) int64 {
	if first, ok := t.ordered[kind].Min(); ok {
		return first.time
	}
	return Never
}

// LastDue returns the time of the last timer of a kind, or 0.
func (t *Table) LastDue(kind Kind) int64 {
	last, _ := t.ordered[kind].Max()
	return last.time
}

// FirstTimer returns the timer of a kind that is due first. Of those with one time, that is the one with the lowest key.
func (t *Table) FirstTimer(kind Kind) (Record, bool) {
	first, ok := t.ordered[kind].Min()
	if !ok {
		return Record{}, false
	}
	return t.Get(kind, []byte(first.key))
}

// Ascend yields the values in order of key, from a key on. The table must not change meanwhile.
func (t *Table) Ascend(from []byte) iter.Seq[Record] {
	if t.ordered[Value] == nil {
		t.ordered[Value] = newTree()
		for r := range t.All(Value) {
			t.ordered[Value].ReplaceOrInsert(sortKey{key: string(r.Key)})
		}
	}
	return func(yield func(Record) bool) {
		t.ordered[Value].AscendGreaterOrEqual(sortKey{key: string(from)}, func(k sortKey) bool {
			r, _ := t.Get(Value, []byte(k.key))
			return yield(r)
		})
	}
}

// All yields the records of a kind, about in the order they were written. They may be deleted meanwhile.
func (t *Table) All(kind Kind) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for index := range t.pages.all {
			for _, data := range t.pages.records(index, 0) {
				r, _ := readRecord(data)
				if r.Kind == kind && data[0]&deletesFlag == 0 && !yield(r) {
					return
				}
			}
		}
	}
}
