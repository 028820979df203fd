package lines

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

const bom = "\xef\xbb\xbf"

// outcome is what a stream gave: the offsets of all events, the good bodies, and what failed.
type outcome struct {
	offsets []int64
	bodies  []string
	failed  []string
	reasons []string
}

func (o *outcome) collect(b *pipeline.Batch) {
	for _, failure := range b.Failures() {
		o.failed = append(o.failed, string(failure.Event.Body()))
		o.reasons = append(o.reasons, failure.Reason)
	}
	for e := range b.All() {
		o.bodies = append(o.bodies, string(e.Body()))
	}
	b.Release()
}

func split(t *testing.T, input string, limit, blockSize, batchSize int) (o outcome) {
	t.Helper()
	s := Config{pipeline.Bytes(limit)}.NewSplitter(0)
	s.Added = func(_ pipeline.Event, offset int64) { o.offsets = append(o.offsets, offset) }
	for block := range slices.Chunk([]byte(input), blockSize) {
		for rest := block; len(rest) > 0; {
			b := pipeline.NewBatch()
			rest = s.Split(b, rest, pipeline.Size{Events: batchSize, Bytes: math.MaxInt64})
			if b.Len() > batchSize {
				t.Fatalf("a batch has %d events, want at most %d", b.Len(), batchSize)
			}
			if want := strings.LastIndexByte(input[:s.Consumed()], '\n') + 1; s.Offset() != int64(want) {
				t.Fatalf("Offset = %d after %d bytes, want %d", s.Offset(), s.Consumed(), want)
			}
			o.collect(b)
		}
		if len(s.held) > limit+framing {
			t.Fatalf("holding %d bytes with a limit of %d", len(s.held), limit)
		}
		clear(block) // the splitter must not refer to it
	}
	b := pipeline.NewBatch()
	s.Finish(b)
	o.collect(b)
	if s.Offset() != int64(len(input)) {
		t.Fatalf("Offset = %d at the end, want %d", s.Offset(), len(input))
	}
	return o
}

func TestSavedAnyWayGivesTheSameLines(t *testing.T) {
	for _, input := range []string{
		"one\ntwo\n", "one\r\ntwo\r\n", "one\ntwo", "one\r\ntwo\r", bom + "one\r\ntwo\r\n", bom + "\r\n\none\n\r\n\ntwo\n\n",
	} {
		for blockSize := 1; blockSize <= len(input); blockSize++ {
			got := split(t, input, len("one"), blockSize, 10)
			if !slices.Equal(got.bodies, []string{"one", "two"}) || got.failed != nil {
				t.Errorf("%q in blocks of %d gave %+v", input, blockSize, got)
			}
		}
	}
}

func TestLongLineFailsAlone(t *testing.T) {
	got := split(t, "a\n"+strings.Repeat("x", 5000)+"\r\nb\n", 4, 64, 10)
	want := outcome{[]int64{0, 2, 5004}, []string{"a", "b"}, []string{"xxxx"}, []string{
		"the line at offset 2 has 5000 bytes, and only the first 4 are kept here; " +
			"raise the source's max_event_size to accept such lines",
	}}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestResumingKeepsOffsetsAndAMarkInMidStream(t *testing.T) {
	s := Config{100}.NewSplitter(0)
	b := pipeline.NewBatch()
	var got outcome
	s.Added = func(_ pipeline.Event, offset int64) { got.offsets = append(got.offsets, offset) }
	s.Split(b, []byte("dropped"), unlimited)
	s.Reset(40)
	s.Split(b, []byte(bom+"a\nb\n"), unlimited)
	got.collect(b)
	if !slices.Equal(got.bodies, []string{bom + "a", "b"}) || !slices.Equal(got.offsets, []int64{40, 45}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(bom+"abc\r\n\r\nabcd\r\nabcdefgh\r\r\n"+bom+"\nx", uint8(3), uint8(1), uint8(1))
	f.Add(bom[:2]+"\n\r\r\n\r", uint8(0), uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, input string, limit, blockSize, batchSize uint8) {
		most := int(limit) + 1
		got := split(t, input, most, int(blockSize)+1, int(batchSize)+1)

		var want outcome
		var next int64
		for whole := range strings.Lines(input) {
			offset := next
			line := strings.TrimSuffix(strings.TrimSuffix(whole, "\n"), "\r")
			next += int64(len(whole))
			if offset == 0 {
				line = strings.TrimPrefix(line, bom)
			}
			switch {
			case line == "":
				continue
			case len(line) > most:
				want.failed = append(want.failed, line[:most])
				want.reasons = append(want.reasons, fmt.Sprintf("has %d bytes", len(line)))
			default:
				want.bodies = append(want.bodies, line)
			}
			want.offsets = append(want.offsets, offset)
		}
		if !slices.Equal(got.offsets, want.offsets) || !slices.Equal(got.bodies, want.bodies) ||
			!slices.Equal(got.failed, want.failed) || !slices.EqualFunc(got.reasons, want.reasons, strings.Contains) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	const count = 1000
	block := []byte(strings.Repeat(strings.Repeat("x", 204)+"\n", count))
	s := Config{1 << 20}.NewSplitter(0)
	b.SetBytes(int64(len(block)))
	b.ReportAllocs()
	for b.Loop() {
		batch := pipeline.NewBatch()
		s.Split(batch, block, unlimited)
		batch.Release()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/line")
}
