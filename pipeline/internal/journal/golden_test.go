package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// goldenDir holds a journal of format version 1, which every later release must open. Never change its files.
// A new version gets a directory of its own, which the test writes if it is missing.
const goldenDir = "testdata/v1"

var goldenTime = time.UnixMilli(1_767_600_000_000)

func goldenPut() transaction.Put {
	b := pipeline.NewBatch()
	origin := pipeline.DeriveID("source", "", "origin")
	b.Share("file", []byte("app.log"))
	for i, body := range [][]byte{[]byte("taken"), []byte("plain"), {}, nil} {
		b.Add(body).SetID(origin.At(int64(10 * i)))
	}
	b.At(3).SetHeader("key", []byte{0, 0xff})
	b.At(3).SetID(pipeline.ID{15: 1})
	return transaction.Put{Batches: []*pipeline.Batch{b}, Bookmarks: bookmark("source", 40)}
}

func writeGolden(t *testing.T) {
	for i := range 2 {
		j := mustOpen(t, options(nil, goldenDir))
		room, err := j.Reserve(noWait, pipeline.Size{Events: 4})
		must(t, err)
		must(t, room.Commit(context.Background(), goldenPut()))
		take, _ := takeSome(j, 1)
		take.Commit(bookmark("sink", i))
		must(t, j.Record(transaction.Bookmark{Key: "deleted", Value: []byte("x")}, transaction.Bookmark{Key: "empty", Value: []byte{}}))
		must(t, j.Record(transaction.Bookmark{Key: "deleted"}))
		must(t, j.Close())
	}
	must(t, os.Remove(goldenDir+"/"+spareFile))
}

func TestVersion1Opens(t *testing.T) {
	if _, err := os.Stat(goldenDir); errors.Is(err, fs.ErrNotExist) {
		writeGolden(t)
		t.Fatal("wrote new golden files; commit them")
	}
	j := mustOpen(t, options(filesystem(t, readAll(t, goldenDir), "", nil), "q"))
	var got []string
	_, err := j.Scan(func(e Entry) error {
		got = append(got, fmt.Sprintf("%d %s %q %v %q %q", e.Number, e.ID(), e.Body(), e.Body() != nil, e.Header("file"), e.Header("key")))
		return nil
	})
	must(t, err)
	want := []string{
		`2 d336e479487f6c9dc073d36f2fcdf9e3 "" true "app.log" ""`,
		`3 00000000000000000000000000000001 "" false "app.log" "\x00\xff"`,
		`4 d336e479487f6c9dc073d36f2fcdf9cf "taken" true "app.log" ""`,
		`5 d336e479487f6c9dc073d36f2fcdf9d9 "plain" true "app.log" ""`,
		`6 d336e479487f6c9dc073d36f2fcdf9e3 "" true "app.log" ""`,
		`7 00000000000000000000000000000001 "" false "app.log" "\x00\xff"`,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the events are\n%#v", got)
	}
	bookmarks := append(append([]transaction.Bookmark{{Key: "empty", Value: []byte{}}}, bookmark("sink", 1)...), bookmark("source", 40)...)
	if got := j.Bookmarks(""); !reflect.DeepEqual(got, bookmarks) {
		t.Errorf("the bookmarks are %+v", got)
	}
}
