package table

import "errors"

const (
	// spareBytes is the unused part of the log that is always left alone.
	spareBytes = 2 * PageBytes
	// minMovedBytes is how much a change may move to free old pages, however little it has written itself.
	minMovedBytes = 4 * PageBytes
	maxMovedBytes = 256 << 20
)

var errDamaged = errors.New("a record is damaged")

// Change is what a table has written since the last one. The changes from Oldest to Number make the table again.
type Change struct {
	Number, Oldest uint64
	Data           []byte
}

// TakeChange returns the next change, if there is one. Earlier savepoints can no longer be used.
func (t *Table) TakeChange() (Change, bool) {
	t.undo = t.undo[:0]
	t.clean()
	oldest := t.number + 1
	if len(t.pages.all) > 0 {
		oldest = max(t.pages.all[0].change, t.oldest) // a restore may have begun with changes that were no longer needed
	}
	if !t.HasUnstored() && (len(t.pages.all) == 0 || oldest == t.oldest) {
		return Change{}, false
	}
	data := make([]byte, 0, t.unstoredBytes())
	offset := t.stored.offset
	for index := t.storedPages(); index < len(t.pages.all); index++ {
		for _, record := range t.pages.records(index, offset) {
			data = append(data, record...)
		}
		offset = 0
	}
	t.stored = t.pages.end()
	t.number++
	t.oldest = oldest
	return Change{Number: t.number, Oldest: oldest, Data: data}, true
}

// Number returns the number of the last change.
func (t *Table) Number() uint64 { return t.number }

// HasUnstored reports whether there are writes that no change holds yet.
func (t *Table) HasUnstored() bool { return t.pages.end() != t.stored }

// storedPages counts the pages at the front that earlier changes hold whole, and that get no more records.
func (t *Table) storedPages() int { return int(t.stored.page - t.pages.first) }

func (t *Table) unstoredBytes() int {
	bytes := -t.stored.offset
	for _, page := range t.pages.all[t.storedPages():] {
		bytes += len(page.data)
	}
	return bytes
}

// NeedsCleaning reports whether the next change would free memory.
func (t *Table) NeedsCleaning() bool {
	wasteful := t.pages.bytes > t.liveBytes+t.liveBytes/2+spareBytes
	return t.storedPages() > 0 && (wasteful || t.pages.all[0].live == 0)
}

// clean drops old pages, after moving their live records to the end. A record that deletes a key can go, since no
// older one is left.
func (t *Table) clean() {
	budget := min(minMovedBytes+3*t.unstoredBytes(), maxMovedBytes)
	for budget > 0 && t.NeedsCleaning() {
		for _, data := range t.pages.records(0, 0) {
			if data[0]&deletesFlag == 0 {
				r, size := readRecord(data)
				t.put(r)
				budget -= size
			}
		}
		t.pages.dropFirst()
	}
}

// Sweep removes the values that expire at or before a time, from at most so many pages. It goes on where it last ended.
// It writes nothing, since a restored value has expired just the same. No savepoint may be in use.
func (t *Table) Sweep(until int64, pages int) {
	// A value that no change holds yet must stay: it may be what replaces a stored one.
	stored := t.storedPages()
	if !t.HasUnstored() {
		stored = len(t.pages.all)
	}
	for range stored {
		t.nextSwept = (t.nextSwept + 1) % stored
		if t.pages.all[t.nextSwept].firstExpiry > until {
			continue
		}
		t.sweepPage(t.nextSwept, until)
		pages--
		if pages == 0 {
			return
		}
	}
}

func (t *Table) sweepPage(index int, until int64) {
	firstExpiry := int64(Never)
	for _, data := range t.pages.records(index, 0) {
		r, _ := readRecord(data)
		switch {
		case r.Kind != Value:
		case r.Time > until:
			firstExpiry = min(firstExpiry, r.Time)
		default:
			p, _ := t.index.find(&t.pages, Value, r.Key)
			t.remove(p)
		}
	}
	t.pages.all[index].firstExpiry = firstExpiry
}

// ExpiredBytes returns by how much a full sweep would lower the table's size.
func (t *Table) ExpiredBytes(until int64) (bytes int64) {
	for r := range t.All(Value) {
		if r.Time <= until {
			bytes += valueSize(r)
		}
	}
	return bytes
}

// Restore applies a stored change. Changes must come in order.
func (t *Table) Restore(c Change) error {
	t.number = c.Number - 1
	for data := c.Data; len(data) > 0; {
		r, size := readRecord(data)
		switch {
		case size == 0 || data[0]&^(kindMask|deletesFlag|timeFlag) != 0:
			return errDamaged
		case data[0]&deletesFlag == 0:
			t.put(r)
		default:
			t.Delete(r.Kind, r.Key)
		}
		data = data[size:]
	}
	t.undo = t.undo[:0]
	t.stored = t.pages.end()
	t.number = c.Number
	t.oldest = c.Oldest
	return nil
}
