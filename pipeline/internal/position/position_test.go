package position

import (
	"bytes"
	"log/slog"
	"maps"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/disk/faultfs"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// golden is a file of format version 1, which every later release must read.
const golden = `32f744cb {"sluice_positions":1,"origins":2}
8610257f {"origin":"a","position":20,"state":"aWRlbnRpdHk=","revision":1}
6f3902a4 {"origin":"b","position":7}
`

type bookmarks []transaction.Bookmark

func (b bookmarks) Bookmarks(string) []transaction.Bookmark { return b }
func (bookmarks) Record(...transaction.Bookmark) error      { return nil }

func restore(t *testing.T, file string, channels ...transaction.Bookmarker) (*Set, *faultfs.FS, error) {
	fsys := new(faultfs.FS)
	if file != "absent" {
		if err := disk.Replace(fsys, "d/positions", []byte(file)); err != nil {
			t.Fatal(err)
		}
	}
	s := NewSet("logs", "")
	store := &Store{FS: fsys, Path: "d/positions", Log: slog.New(slog.DiscardHandler)}
	for _, channel := range channels {
		store.Channels = append(store.Channels, Channel{channel})
	}
	return s, fsys, s.Restore(store)
}

func wantPositions(t *testing.T, what string, s *Set, want map[string]int64) {
	t.Helper()
	got := map[string]int64{}
	for _, tracker := range s.All() {
		got[tracker.Key()] = tracker.Next()
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s: the positions are %v, want %v", what, got, want)
	}
}

func TestOnlyTheSafePrefixIsSaved(t *testing.T) {
	s, fsys, _ := restore(t, "absent")
	a := s.Get("a")
	a.SetState([]byte("identity"))
	first := a.Mark(10, nil)
	second := a.Mark(20, nil)
	third := a.Mark(30, nil)
	s.Settle(second)
	if a.Safe() != 0 || a.Next() != 30 {
		t.Errorf("safe %d, next %d", a.Safe(), a.Next())
	}
	s.Settle(first)
	s.Get("b").Skip(7)
	s.Get("gone").Forget()
	if err := s.Save(); err != nil {
		t.Fatal(err)
	}
	if file, _ := disk.ReadFile(fsys, "d/positions"); string(file) != golden {
		t.Errorf("the file is\n%s", file)
	}

	a.Forget()
	s.Settle(third)
	if s.Get("a").Safe() != 0 {
		t.Error("an ack for a forgotten origin moved its successor")
	}
}

func TestDamageCostsOnlyTheLinesItTouches(t *testing.T) {
	for file, want := range map[string]map[string]int64{
		golden:                                     {"a": 20, "b": 7},
		strings.ReplaceAll(golden, "\n", "\r\n"):   {"a": 20, "b": 7},
		strings.Replace(golden, ":1,", ":9,", 1):   {"a": 20, "b": 7},
		strings.Replace(golden, ":20", ":90", 1):   {"b": 7},
		strings.Replace(golden, "1}\n", "\x00", 1): {"b": 7},
		golden[:len(golden)-5]:                     {"a": 20},
		string(make([]byte, len(golden))):          {},
		"":                                         {},
	} {
		s, fsys, err := restore(t, file)
		wantPositions(t, file, s, want)
		names, _ := fsys.List("d")
		if sound := strings.ReplaceAll(file, "\r", "") == golden; err != nil || sound != (len(names) == 1) {
			t.Errorf("%q: %v, and the files are %v", file, err, names)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	head := []byte(`{"sluice_positions":2}`)
	if _, _, err := restore(t, string(append(checksum(head), head...))); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Error(err)
	}
}

func TestReadingResumesWhereEveryChannelHasTheEvents(t *testing.T) {
	at := func(position int64, suspect bool) bookmarks {
		s := NewSet("logs", "")
		marks := s.Bookmarks([]*Mark{s.Get("a").Mark(position, nil)})
		marks[0].Suspect = suspect
		return marks
	}
	for what, c := range map[string]struct {
		file     string
		channels []transaction.Bookmarker
		want     map[string]int64
	}{
		"ahead of the file":     {golden, []transaction.Bookmarker{at(50, false), at(40, false)}, map[string]int64{"a": 40, "b": 7}},
		"one channel lacks it":  {golden, []transaction.Bookmarker{at(50, false), bookmarks{}}, map[string]int64{"a": 20, "b": 7}},
		"behind after a skip":   {golden, []transaction.Bookmarker{at(5, false)}, map[string]int64{"a": 20, "b": 7}},
		"behind after damage":   {golden, []transaction.Bookmarker{at(5, true)}, map[string]int64{"a": 5, "b": 7}},
		"the file is gone":      {"absent", []transaction.Bookmarker{at(50, false)}, map[string]int64{"a": 50}},
		"the origin is retired": {string(encodeFile(nil)), []transaction.Bookmarker{at(50, false)}, map[string]int64{}},
	} {
		s, _, _ := restore(t, c.file, c.channels...)
		wantPositions(t, what, s, c.want)
	}
}

func TestACursorIsRestoredWithItsPosition(t *testing.T) {
	at := func(position int64, cursor string) transaction.Bookmarker {
		s := NewSet("logs", "")
		s.Get("a").SetState([]byte("identity"))
		return bookmarks(s.Bookmarks([]*Mark{s.Get("a").Mark(position, []byte(cursor))}))
	}
	file := string(encodeFile([]saved{{Key: "a", point: point{20, []byte("c")}}}))
	for want, channels := range map[string][]transaction.Bookmarker{
		"c": {at(20, "b")},
		"d": {at(20, "e"), at(20, "d")},
		"f": {at(30, "f"), at(40, "g")},
	} {
		s, _, _ := restore(t, file, channels...)
		if a := s.Get("a"); string(a.Cursor()) != want || string(a.State()) != "identity" {
			t.Errorf("the cursor is %q and the state %q, want the cursor %q", a.Cursor(), a.State(), want)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add([]byte(golden))
	f.Fuzz(func(t *testing.T, file []byte) {
		if origins, _, _ := decodeFile(file); len(origins) > bytes.Count(file, []byte("{")) {
			t.Errorf("%d origins", len(origins))
		}
	})
}
