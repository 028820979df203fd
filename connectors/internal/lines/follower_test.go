package lines

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// follower splits a growing file as a source does, and can be restarted from what a source saves.
type follower struct {
	keys     Text
	splitter *Splitter
	file     []byte
	events   *pipeline.Batch
	offsets  []int64
	now      time.Time
}

func follow(keys Text) *follower {
	f := &follower{keys: keys, events: pipeline.NewBatch(), now: time.Unix(0, 0)}
	f.start(0, nil, State{})
	return f
}

func (f *follower) start(offset int64, cursor []byte, state State) {
	f.splitter = f.keys.Resume(offset, cursor, state)
	f.splitter.Added = func(_ pipeline.Event, offset int64) { f.offsets = append(f.offsets, offset) }
}

func (f *follower) write(text string) {
	f.file = append(f.file, text...)
	f.splitter.Split(f.events, f.file[f.splitter.Consumed():], unlimited)
}

func (f *follower) restart(t testing.TB) {
	var state State
	saved, _ := json.Marshal(f.splitter.State())
	if err := json.Unmarshal(saved, &state); err != nil {
		t.Fatal(err)
	}
	f.start(f.splitter.Offset(), f.splitter.Cursor(), state)
}

// wait lets time pass in which nothing is written.
func (f *follower) wait(d time.Duration) {
	f.splitter.Expire(f.events, f.now, 0)
	f.now = f.now.Add(d)
	f.splitter.Expire(f.events, f.now, d)
}

// finish ends the file, and returns all that it gave.
func (f *follower) finish() (o outcome) {
	f.write("")
	f.splitter.Finish(f.events)
	o.offsets = f.offsets
	o.collect(f.events)
	return o
}

// want checks the bodies of all events so far.
func (f *follower) want(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for e := range f.events.All() {
		got = append(got, string(e.Body()))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %.200q, want %.200q", got, want)
	}
}

// survivesRestarts checks that a restart after every so many bytes changes no event and no offset.
func survivesRestarts(t *testing.T, keys Text, input string, every int) outcome {
	t.Helper()
	whole := follow(keys)
	whole.write(input)
	want := whole.finish()
	f := follow(keys)
	for part := range slices.Chunk([]byte(input), every) {
		offset := f.splitter.Offset()
		cursor := f.splitter.Cursor()
		f.write(string(part))
		if f.splitter.Offset() < offset || slices.Compare(f.splitter.Cursor(), cursor) < 0 {
			t.Fatalf("the position went back after %d bytes", len(f.file))
		}
		if len(f.file)%3 == 0 {
			f.splitter.Reset(f.splitter.Offset())
		} else {
			f.restart(t)
		}
	}
	if got := f.finish(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("with restarts\ngot  %v\nwant %v", got, want)
	}
	if f.splitter.Offset() != int64(len(input)) {
		t.Fatalf("Offset = %d at the end, want %d", f.splitter.Offset(), len(input))
	}
	return want
}
