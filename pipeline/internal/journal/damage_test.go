package journal

import (
	"bytes"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// filled returns a closed journal of 200 events in several segments, of which the first 30 are taken.
func filled(t *testing.T) string {
	dir := t.TempDir()
	j := mustOpen(t, options(nil, dir))
	for n := 0; n < 200; n += 10 {
		must(t, put(j, n, n+10))
		if n == 100 {
			take, _ := takeSome(j, 30)
			take.Commit(bookmark("sink", 30))
		}
	}
	j.options.SegmentBytes = 1 << 20 // so that the last segment holds events
	must(t, j.Close())
	return dir
}

func readAll(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

// intactIn returns the events of the puts whose records are still whole in a damaged copy of a file.
func intactIn(name string, before, after []byte) (intact, all []int) {
	var s segment
	if !parseSegmentName(name, &s) {
		return nil, nil
	}
	scan := scanner{file: bytes.NewReader(before), segment: s.index, offset: segmentHead, size: int64(len(before))}
	for r, err := scan.next(); err == nil; r, err = scan.next() {
		events := span(int(r.events.From), int(r.events.To))
		all = append(all, events...)
		if r.end <= int64(len(after)) && bytes.Equal(before[r.start:r.end], after[r.start:r.end]) {
			intact = append(intact, events...)
		}
	}
	return intact, all
}

var damages = map[string]func([]byte) []byte{
	"missing":       func([]byte) []byte { return nil },
	"empty":         func(b []byte) []byte { return b[:0] },
	"cut short":     func(b []byte) []byte { return b[:len(b)*2/3] },
	"zeroed":        func(b []byte) []byte { clear(b); return b },
	"zeroed start":  func(b []byte) []byte { clear(b[:min(len(b), 60)]); return b },
	"zeroed middle": func(b []byte) []byte { clear(b[len(b)/3 : len(b)/2]); return b },
	"zeroed end":    func(b []byte) []byte { clear(b[len(b)*2/3:]); return b },
	"one bit":       func(b []byte) []byte { b[len(b)/2] ^= 4; return b },
	"its version":   func(b []byte) []byte { b[8] = 9; return b },
	"garbled":       func(b []byte) []byte { slices.Reverse(b[len(b)/4 : len(b)/2]); return b },
}

func TestDamageToAnyFileCostsOnlyTheRecordsItTouches(t *testing.T) {
	t.Parallel()
	sound := readAll(t, filled(t))
	for _, name := range slices.Sorted(maps.Keys(sound)) {
		for how, damage := range damages {
			t.Run(name+" "+how, func(t *testing.T) {
				after := damage([]byte(sound[name]))
				o := options(filesystem(t, sound, name, after), "q")
				log := new(strings.Builder)
				o.Log = slog.New(slog.NewTextHandler(log, nil))
				j := mustOpen(t, o)
				opening := j.Backlog().Events
				got := drain(j)

				intact, all := intactIn(name, []byte(sound[name]), after)
				want := slices.DeleteFunc(span(30, 200), func(n int) bool { return slices.Contains(all, n) && !slices.Contains(intact, n) })
				lost := int(j.Backlog().Lost)
				if !slices.Equal(got, want) || lost != 170-len(want) || opening != len(got)+lost {
					t.Fatalf("of %d, lost %d and delivered %v, want %v", opening, lost, got, want)
				}
				if lost > 0 && !strings.Contains(log.String(), "counted as lost") {
					t.Errorf("the loss is not logged:\n%s", log)
				}
				if aside, _ := o.FS.List("q/damaged"); lost > 0 && len(aside) == 0 && (how == "one bit" || how == "garbled") {
					t.Error("the damaged bytes were not kept")
				}
				if count, suspect := readBookmark(j, "sink"); count != 30 && count != 0 && !suspect {
					t.Errorf("the sink's bookmark is wrong, %d, and trusted", count)
				}
				must(t, put(j, 200, 205))
				if got := drain(j); !slices.Equal(got, span(200, 205)) {
					t.Errorf("new events come out as %v", got)
				}
			})
		}
	}
}

func TestLosingCommittedRecordsMakesBookmarksSuspectButATornTailDoesNot(t *testing.T) {
	sound := readAll(t, filled(t))
	last := slices.Max(slices.DeleteFunc(slices.Collect(maps.Keys(sound)), func(name string) bool { return !strings.HasSuffix(name, ".seg") }))
	for how, c := range map[string]struct {
		content string
		suspect bool
	}{
		"half a record": {sound[last] + recordMagic + "and then nothing", false},
		"zeros":         {sound[last] + string(make([]byte, 500)), false},
		"cut":           {sound[last][:len(sound[last])-1], true},
	} {
		o := options(filesystem(t, sound, last, []byte(c.content)), "q")
		log := new(strings.Builder)
		o.Log = slog.New(slog.NewTextHandler(log, nil))
		for range 2 { // the doubt outlives a restart
			j := mustOpen(t, o)
			if count, suspect := readBookmark(j, "sink"); count != 30 || suspect != c.suspect || !strings.Contains(log.String(), "skipped") {
				t.Errorf("%s: the bookmark is %d, suspect %v; the log says %s", how, count, suspect, log)
			}
			must(t, j.Close())
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := filled(t)
	path := filepath.Join(dir, segment{index: 99, first: 200}.name())
	must(t, os.WriteFile(path, appendChecksum(le.AppendUint32([]byte(segmentMagic), Version+1)), 0o600))
	before := readAll(t, dir)
	if _, err := Open(options(nil, dir)); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("Open: %v", err)
	}
	if !maps.Equal(before, readAll(t, dir)) {
		t.Error("the directory changed")
	}
}

func TestReadingChangesNothing(t *testing.T) {
	dir := filled(t)
	before := readAll(t, dir)
	o := options(nil, dir)
	seen := 0
	o.ReadOnly = true
	j := mustOpen(t, o)
	_, err := j.Scan(func(Entry) error { seen++; return nil })
	must(t, err)
	must(t, j.Close())
	if seen != 170 || !maps.Equal(before, readAll(t, dir)) {
		t.Errorf("saw %d events, or the directory changed", seen)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte("junk"), uint16(100))
	f.Add([]byte(recordMagic), uint16(16))
	f.Fuzz(func(t *testing.T, junk []byte, at uint16) {
		sound := readAll(t, goldenDir)
		name := slices.Min(slices.Collect(maps.Keys(sound)))
		content := []byte(sound[name])
		copy(content[int(at)%len(content):], junk)
		if j, err := Open(options(filesystem(t, sound, name, content), "q")); err == nil {
			opening := j.Backlog().Events
			if got := drain(j); len(got)+int(j.Backlog().Lost) != opening {
				t.Errorf("%d events came out and %d were lost, of %d", len(got), j.Backlog().Lost, opening)
			}
			must(t, j.Close())
		}
	})
}

func FuzzPayload(f *testing.F) {
	record, _ := encodePut(nil, goldenPut(), goldenTime)
	f.Add(record[recordHead:], uint32(4))
	f.Fuzz(func(t *testing.T, payload []byte, events uint32) {
		_, _, _ = decodeState(kindSettle, payload)
		if b, _, err := decodePut(payload, uint64(events)); err == nil && b.Len() != int(events) {
			t.Errorf("decoded %d events of %d", b.Len(), events)
		}
	})
}
