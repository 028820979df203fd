package journal

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/disk/faultfs"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var noWait = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func options(fsys disk.FS, dir string) Options {
	return Options{
		FS: fsys, Dir: dir, SegmentBytes: 1024, Capacity: pipeline.Size{Events: 1 << 30, Bytes: 1 << 40},
		Log: slog.New(slog.DiscardHandler),
	}
}

func mustOpen(t testing.TB, o Options) *Journal {
	t.Helper()
	j, err := Open(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bookmark(key string, n int) []transaction.Bookmark {
	return []transaction.Bookmark{{Key: key, Value: []byte(strconv.Itoa(n))}}
}

func readBookmark(j *Journal, key string) (n int, suspect bool) {
	for _, b := range j.Bookmarks(key) {
		n, _ = strconv.Atoi(string(b.Value))
		suspect = b.Suspect
	}
	return n, suspect
}

func body(n int) string { return strconv.Itoa(n) + " " + strings.Repeat("x", n%50) }

// put stores the events numbered from up to to, as a source at that position would.
func put(j *Journal, from, to int) error {
	b := pipeline.NewBatch()
	defer b.Release()
	for n := from; n < to; n++ {
		b.Add([]byte(body(n))).SetID(pipeline.ID{}.At(int64(n)))
	}
	room, err := j.Reserve(noWait, b.Size())
	if err != nil {
		return err
	}
	defer room.Rollback()
	return room.Commit(context.Background(), transaction.Put{Batches: []*pipeline.Batch{b}, Bookmarks: bookmark("source", to)})
}

// numberOf returns -1 for an event that put did not make.
func numberOf(e pipeline.Event) int {
	text, _, _ := strings.Cut(string(e.Body()), " ")
	if n, _ := strconv.Atoi(text); string(e.Body()) == body(n) && e.ID() == (pipeline.ID{}).At(int64(n)) {
		return n
	}
	return -1
}

// takeSome returns nil if nothing is waiting.
func takeSome(j *Journal, most int) (t transaction.Take, numbers []int) {
	t, err := j.Take(noWait, pipeline.Size{Events: most, Bytes: 1 << 30})
	if err != nil {
		return nil, nil
	}
	for e := range t.Batch().All() {
		numbers = append(numbers, numberOf(e))
	}
	return t, numbers
}

func drain(j *Journal) (all []int) {
	for t, numbers := takeSome(j, 10); t != nil; t, numbers = takeSome(j, 10) {
		all = append(all, numbers...)
		t.Commit(nil)
	}
	return all
}

func span(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// filesystem returns one that has the files in the directory "q", with one replaced, or removed if content is nil.
func filesystem(t testing.TB, files map[string]string, replaced string, content []byte) *faultfs.FS {
	fsys := new(faultfs.FS)
	for name, sound := range files {
		if name != replaced {
			must(t, disk.Replace(fsys, "q/"+name, []byte(sound)))
		} else if content != nil {
			must(t, disk.Replace(fsys, "q/"+name, content))
		}
	}
	return fsys
}
