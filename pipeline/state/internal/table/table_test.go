package table

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type modelKey struct {
	kind Kind
	key  string
}

type modelValue struct {
	value string
	time  int64
}

// A model is what a table should hold.
type model map[modelKey]modelValue

// contents leaves out the values that have expired, since a table may or may not still have them.
func contents(t *Table, now int64) model {
	found := model{}
	for kind := range kinds {
		for r := range t.All(kind) {
			if kind != Value || r.Time > now {
				found[modelKey{kind, string(r.Key)}] = modelValue{string(r.Value), r.Time}
			}
		}
	}
	return found
}

func restored(t *testing.T, changes []Change) *Table {
	t.Helper()
	table := New(0)
	for _, c := range changes {
		if err := table.Restore(c); err != nil {
			t.Fatal(err)
		}
	}
	return table
}

// writeAtRandom makes the same write to a table and to its model.
func writeAtRandom(random *rand.Rand, table *Table, want model, now int64) {
	key := modelKey{Kind(random.IntN(5) / 3), fmt.Sprint("key", random.IntN(400))}
	if random.IntN(4) == 0 {
		table.Delete(key.kind, []byte(key.key))
		delete(want, key)
		return
	}
	length := random.IntN(600)
	if random.IntN(300) == 0 {
		length = PageBytes - 100 + random.IntN(200)
	}
	value := modelValue{strings.Repeat(string(rune('a'+random.IntN(26))), length), Never}
	if key.kind != Value || random.IntN(2) == 0 {
		value.time = now + 1 + random.Int64N(30)
	}
	table.Put(Record{Kind: key.kind, Key: []byte(key.key), Value: []byte(value.value), Time: value.time})
	want[key] = value
}

func checkOrder(t *testing.T, table *Table, want model, now int64) {
	t.Helper()
	var keys, scanned []string
	firstDue := int64(Never)
	for key, value := range want {
		if key.kind == Value {
			keys = append(keys, key.key)
		} else {
			firstDue = min(firstDue, value.time)
		}
	}
	slices.Sort(keys)
	for r := range table.Ascend(nil) {
		if r.Time > now {
			scanned = append(scanned, string(r.Key))
		}
	}
	if !slices.Equal(scanned, keys) || table.FirstDue(EventTimer) != firstDue {
		t.Fatalf("a scan gives %v, want %v; the first timer is at %d, want %d", scanned, keys, table.FirstDue(EventTimer), firstDue)
	}
}

func TestATableAndItsStoredChangesAgreeWithAModel(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := New(0)
		want := model{}
		var changes []Change
		var oldest uint64
		for now := range int64(150) {
			for range random.IntN(6) {
				savepoint := table.Savepoint()
				before := maps.Clone(want)
				for range random.IntN(60) {
					writeAtRandom(random, table, want, now)
				}
				if random.IntN(3) == 0 {
					table.Rollback(savepoint)
					want = before
				}
			}
			if c, changed := table.TakeChange(); changed {
				if c.Oldest < oldest {
					t.Fatalf("seed %d: change %d needs change %d, which may be deleted by now", seed, c.Number, c.Oldest)
				}
				oldest = c.Oldest
				changes = append(changes, c)
			}
			if random.IntN(8) == 0 {
				changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Number < oldest })
			}
			table.Sweep(now, 1+random.IntN(3))
			maps.DeleteFunc(want, func(key modelKey, value modelValue) bool { return key.kind == Value && value.time <= now })
			if random.IntN(10) == 0 {
				table = restored(t, changes)
			}
			if got := contents(table, now); !maps.Equal(got, want) {
				t.Fatalf("seed %d, time %d: the table has %d records, which differ from the %d that were written", seed, now, len(got), len(want))
			}
			if random.IntN(5) == 0 {
				checkOrder(t, table, want, now)
			}
		}
		if table.pages.bytes > 2*table.liveBytes+4*PageBytes || table.number-oldest > 40 {
			t.Errorf("seed %d: %d live bytes take %d in memory, and %d changes", seed, table.liveBytes, table.pages.bytes, table.number-oldest)
		}
	}
}

func TestAChangeHoldsOnlyWhatChanged(t *testing.T) {
	table := New(0)
	for i := range 50_000 {
		table.Put(Record{Key: fmt.Append(nil, i), Value: []byte("value"), Time: Never})
	}
	table.TakeChange()
	for i := range 1000 {
		table.Put(Record{Key: []byte("7"), Value: fmt.Append(nil, i), Time: Never})
	}
	if c, _ := table.TakeChange(); string(c.Data) != "\x00\x01\x037999" {
		t.Errorf("the change is %q, want only the last value of the key", c.Data)
	}
	if c, changed := table.TakeChange(); changed {
		t.Errorf("with no write, the change is %+v", c)
	}
}

func TestExpiredValuesLeaveWithoutBeingWrittenAgain(t *testing.T) {
	table := New(0)
	const keysAtOnce = 2000
	for now := range int64(100) {
		for i := range keysAtOnce {
			table.Put(Record{Key: fmt.Appendf(nil, "%03d-%04d", now, i), Time: now + 20})
		}
		c, _ := table.TakeChange()
		if want := keysAtOnce * len("flags...."+"..000-0000"); len(c.Data) != want {
			t.Fatalf("at time %d the change has %d bytes, want %d", now, len(c.Data), want)
		}
		table.Sweep(now, 3)
	}
	if keys := table.Size().Keys; keys != 20*keysAtOnce || table.pages.bytes > table.liveBytes+3*PageBytes {
		t.Errorf("%d keys are left, and their %d bytes take %d", keys, table.liveBytes, table.pages.bytes)
	}
}

const goldenChange = "0001026b7631" + "08010010270000000000006c" + "0901012a000000000000007463" + "04010078"

func TestTheBytesOfAChange(t *testing.T) {
	table := New(0)
	table.Put(Record{Key: []byte("x"), Time: Never})
	table.TakeChange()
	table.Put(Record{Key: []byte("k"), Value: []byte("v1"), Time: Never})
	table.Put(Record{Key: []byte("l"), Time: 10_000})
	table.Put(Record{Kind: EventTimer, Key: []byte("t"), Value: []byte("c"), Time: 42})
	table.Delete(Value, []byte("x"))
	if c, _ := table.TakeChange(); hex.EncodeToString(c.Data) != goldenChange || c.Number != 2 || c.Oldest != 1 {
		t.Errorf("the change is %d from %d: %x", c.Number, c.Oldest, c.Data)
	}
}

func FuzzRestore(f *testing.F) {
	golden, _ := hex.DecodeString(goldenChange)
	f.Add(golden)
	f.Add([]byte("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		table := New(0)
		if table.Restore(Change{Number: 1, Oldest: 1, Data: data}) != nil {
			return
		}
		for kind := range kinds {
			for r := range table.All(kind) {
				if found, ok := table.Get(kind, r.Key); !ok || !bytes.Equal(found.Value, r.Value) {
					t.Errorf("the key %q is listed with %q, but holds %q", r.Key, r.Value, found.Value)
				}
			}
		}
	})
}
