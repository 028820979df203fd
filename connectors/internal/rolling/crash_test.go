package rolling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
)

// framed stands for a format with a file header and compression: its blocks are not as long as their records.
type framed struct{ fileformat.Encoder }

func (framed) Header() []byte { return []byte("^") }
func (framed) Block(records []byte, count int) ([]byte, error) {
	return fmt.Appendf(nil, "%d[%s]", count, records), nil
}

// unframe returns a file's events, or false if it is not whole.
func unframe(data []byte) (events []string, whole bool) {
	text, whole := strings.CutPrefix(string(data), "^")
	for whole && text != "" {
		var block string
		block, text, whole = strings.Cut(text, "]")
		count, records, _ := strings.Cut(block, "[")
		lines := strings.Fields(records)
		events = append(events, lines...)
		whole = whole && count == strconv.Itoa(len(lines))
	}
	return events, whole
}

// scenario is a stream of events, numbered from 0, and a config.
type scenario struct {
	config  Config
	buckets []string // of each event
	batch   int
	handles int // how many files may stay open
	reopens bool
}

func newScenario(seed uint64) scenario {
	r := rand.New(rand.NewPCG(seed, 1))
	s := scenario{batch: 1 + r.IntN(8), config: Config{
		InUseSuffix: ".tmp", RollCount: r.IntN(7), RollSize: pipeline.Bytes(r.IntN(3) * 7),
	}}
	s.handles = 1 + r.IntN(4)
	s.reopens = seed%2 == 1
	if seed%4 == 0 {
		s.config.InUseSuffix = ""
	}
	kinds := 1 + r.IntN(5)
	for range 20 {
		s.buckets = append(s.buckets, string(rune('a'+r.IntN(kinds))))
	}
	return s
}

// run does what the agent does, until the stream ends or something fails.
func (s scenario) run(t *testing.T, w *world) error {
	ctx := context.Background()
	w.reopens = s.reopens
	writer := newWriter(t, s.config, "out/%{bucket}", w)
	writer.descriptors.Release()
	writer.descriptors = descriptors.Claim(s.handles + w.Parallel())
	writer.encoder = framed{writer.encoder}
	writer.header = writer.encoder.Header()
	defer writer.Close()
	err := writer.Recover(ctx, w)
	for err == nil && w.last().taken < len(s.buckets) {
		b := pipeline.NewBatch()
		for i := w.last().taken; i < len(s.buckets) && b.Len() < s.batch; i++ {
			b.Add([]byte(strconv.Itoa(i))).SetHeader("bucket", []byte(s.buckets[i]))
		}
		if err = writer.Write(ctx, b); err == nil {
			err = writer.Commit(ctx, w.checkpoint(b.Len()))
		}
	}
	if err != nil {
		return err
	}
	return writer.Commit(ctx, w.lastCheckpoint())
}

// verify wants each bucket's events once and in order, in whole files, with nothing left over.
func (s scenario) verify(w *world) error {
	got := map[string][]string{}
	want := map[string][]string{}
	for i, bucket := range s.buckets {
		want["out/"+bucket] = append(want["out/"+bucket], strconv.Itoa(i))
	}
	for _, name := range w.names() {
		events, whole := unframe(w.files[name].data)
		if !whole || len(events) == 0 || !strings.HasSuffix(name, ".log") {
			return fmt.Errorf("%s holds %q", name, w.files[name].data)
		}
		got[path.Dir(name)] = append(got[path.Dir(name)], events...)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	if len(w.Bookmarks()) > 0 || w.handles != 0 || w.mostOpen > s.handles+w.Parallel() {
		return fmt.Errorf("%d bookmarks and %d handles are left; %d were open", len(w.Bookmarks()), w.handles, w.mostOpen)
	}
	if w.lost > 0 {
		return fmt.Errorf("%d events were reported lost", w.lost)
	}
	return nil
}

// survive fails first at the given step, then twice more soon after a restart, which is often during recovery.
func (s scenario) survive(t *testing.T, w *world, step int, fault int) error {
	faults := []func(){func() {}, w.kill, w.cutPower}
	published := map[string][]byte{} // a reader may have taken these
	for _, after := range []int{step, 1 + w.random.IntN(12), 1 + w.random.IntN(40)} {
		w.failAt = w.steps + after
		if err := s.run(t, w); err != nil && !errors.Is(err, errCrash) {
			return err
		}
		for name, n := range w.files {
			if s.config.InUseSuffix != "" && strings.HasSuffix(name, ".log") && published[name] == nil {
				published[name] = slices.Clone(n.data)
			}
		}
		faults[fault]()
		fault = w.random.IntN(len(faults))
	}
	w.failAt = 0
	if err := s.run(t, w); err != nil {
		return err
	}
	w.cutPower()
	for name, data := range published {
		if w.files[name] == nil || !bytes.Equal(w.files[name].data, data) {
			return fmt.Errorf("%s changed after it was finished", name)
		}
	}
	return s.verify(w)
}

func TestExactlyOnceWhicheverStepFails(t *testing.T) {
	for seed := range uint64(12) {
		s := newScenario(seed)
		calm := newWorld(seed)
		if err := errors.Join(s.run(t, calm), s.verify(calm)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for step := 1; step <= calm.steps; step++ {
			for fault, name := range []string{"error", "kill", "power cut"} {
				if err := s.survive(t, newWorld(seed<<32|uint64(step<<2|fault)), step, fault); err != nil {
					t.Fatalf("seed %d, %s at step %d: %v", seed, name, step, err)
				}
			}
		}
	}
}
