package channeltest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var promises = []struct {
	name string
	test func(*subject)
}{
	{"events come out whole", whole},
	{"order is kept across puts and takes of other sizes", ordered},
	{"a take is bounded by bytes, but holds one event", boundedByBytes},
	{"takes end in any order, and a rollback keeps its place", outOfOrder},
	{"a put that is rolled back stores nothing", abandoned},
	{"a take waits until its context ends", waits},
	{"a put is safe once, and not too soon", safe},
	{"a full channel holds puts back", backpressure},
	{"concurrent puts and takes pass each event once", concurrent},
	{"what is not committed outlives a stop, if that is promised", reopened},
}

func whole(s *subject) {
	events := []agenttest.Event{
		{Body: "plain"},
		{Body: ""},
		{NoBody: true, Headers: map[string]string{"key": "deleted"}},
		{Body: "\x00\xff\r\n", Headers: map[string]string{"empty": "", "binary": "\x00\xfe", "é": "x"}},
		{Body: strings.Repeat("long", 10_000)},
	}
	for i := range events {
		events[i].ID = pipeline.DeriveID("origin").At(int64(100 - i*i))
	}
	s.must(s.tryPut(s.ctx, transaction.Put{}, events))
	takes, got := s.takeEvents(len(events))
	takes.commit()
	if !reflect.DeepEqual(got, events) {
		s.t.Fatalf("took %.50v, want %.50v", got, events)
	}
}

func ordered(s *subject) {
	for part := range slices.Chunk(numbers(0, 90), 13) {
		s.put(part...)
	}
	for part := range slices.Chunk(numbers(0, 90), 17) {
		s.expect(part...).commit()
	}
	s.expectEmpty()
}

func boundedByBytes(s *subject) {
	s.put("1234", "5678", "a body above the limit", "9")
	for left := 4; left > 0; {
		take, err := s.Take(s.ctx, pipeline.Size{Events: 100, Bytes: 9})
		s.must(err)
		size := take.Batch().Size()
		if size.Events == 0 || size.Bytes > 9 && size.Events > 1 {
			s.t.Fatalf("a take of at most 9 bytes is %+v", size)
		}
		take.Commit(nil)
		left -= size.Events
	}
	s.expectEmpty()
}

func outOfOrder(s *subject) {
	s.put(numbers(0, 40)...)
	first := s.expect(numbers(0, 10)...)
	second := s.expect(numbers(10, 20)...)
	third := s.expect(numbers(20, 30)...)
	second.commit()
	second.rollback() // does nothing
	third.rollback()
	first.rollback()
	if got := s.Backlog().Events; got != 30 && !s.Traits().Shared {
		s.t.Fatalf("the backlog is %d events, want 30", got)
	}
	s.expect(append(numbers(0, 10), numbers(20, 40)...)...).commit()
	s.expectEmpty()
}

func abandoned(s *subject) {
	for range 5 {
		room, err := s.Reserve(s.ctx, pipeline.Size{Events: min(s.Traits().Capacity.Events, 1000), Bytes: 1})
		s.must(err)
		room.Rollback()
	}
	s.expectEmpty()
}

func waits(s *subject) {
	if _, err := s.Take(ended, unlimited); err == nil {
		s.t.Fatal("took from an empty channel")
	}
	var putter sync.WaitGroup
	var err error
	putter.Go(func() { err = s.tryPut(s.ctx, transaction.Put{}, agenttest.Lines("late")) })
	takes := s.expect("late")
	putter.Wait()
	s.must(err)
	if !s.Traits().Shared && s.Drain(ended) == nil {
		s.t.Fatal("the channel is drained while a take is open")
	}
	takes.commit()
}

func safe(s *subject) {
	traits := s.Traits()
	plain := s.putWatched(false, "a", "b")
	awaited := s.putWatched(true, "c", "d")
	check := func(when string, plainIsSafe, awaitedIsSafe bool) {
		s.t.Helper()
		p := plain.Load()
		a := awaited.Load()
		if p > 1 || a > 1 || (p == 1) != plainIsSafe || (a == 1) != awaitedIsSafe {
			s.t.Fatalf("%s, the puts were called safe %d and %d times", when, p, a)
		}
	}
	check("once committed", traits.Durable, traits.Shared)
	s.expect("a", "b", "c").rollback()
	check("after a rollback", traits.Durable, traits.Shared)
	s.expect("a", "b", "c").commit()
	check("with one event left", true, traits.Shared)
	s.expect("d").commit()
	check("at the end", true, true)
}

func backpressure(s *subject) {
	capacity := s.Traits().Capacity
	if s.Traits().Shared { // its capacity is the other system's business
		s.must(s.tryPut(ended, transaction.Put{}, agenttest.Lines("no wait")))
		return
	}
	for _, body := range []string{"small", strings.Repeat("x", int(capacity.Bytes/20))} {
		stored := 0
		for ; s.tryPut(ended, transaction.Put{}, agenttest.Lines(body)) == nil; stored++ {
			if stored > 2*capacity.Events || int64(stored*len(body)) > 3*capacity.Bytes {
				s.t.Fatalf("it holds %d events of %d bytes, far more than %+v", stored, len(body), capacity)
			}
		}
		takes, _ := s.takeEvents(stored)
		if stored < 10 || s.tryPut(ended, transaction.Put{}, agenttest.Lines(body)) == nil {
			s.t.Fatalf("it was full at %d events, and an open take must not make room", stored)
		}

		waiting := make(chan error)
		huge := numbers(0, 3*capacity.Events)
		go func() { waiting <- s.tryPut(s.ctx, transaction.Put{}, agenttest.Lines(huge...)) }()
		takes.commit()
		s.must(<-waiting) // a put above the capacity fits an empty channel
		s.expect(huge...).commit()
	}
}

func concurrent(s *subject) {
	const putters = 4
	const each = 250
	var running sync.WaitGroup
	for p := range putters {
		running.Go(func() {
			for part := range slices.Chunk(numbers(p*each, (p+1)*each), 25) {
				if err := s.tryPut(s.ctx, transaction.Put{}, agenttest.Lines(part...)); err != nil {
					s.t.Error(err)
				}
			}
		})
	}

	taking, done := context.WithCancel(s.ctx)
	var mu sync.Mutex
	var got []string
	for range 3 {
		running.Go(func() {
			for turn := 0; ; turn++ {
				take, err := s.Take(taking, pipeline.Size{Events: 1 + turn%40, Bytes: unlimited.Bytes})
				if err != nil {
					return
				}
				mu.Lock()
				if turn%3 != 1 {
					got = append(got, agenttest.Bodies(agenttest.EventsOf(take.Batch()))...)
					take.Commit(nil)
				}
				take.Rollback()
				if len(got) >= putters*each {
					done()
				}
				mu.Unlock()
			}
		})
	}
	running.Wait()
	done()
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(numbers(0, putters*each)))) {
		s.t.Fatalf("took %d events, which are not the %d that were put", len(got), putters*each)
	}
	s.expectEmpty()
}

func reopened(s *subject) {
	calls := s.putWatched(false, numbers(0, 30)...)
	s.put(numbers(30, 60)...)
	s.put(numbers(60, 90)...)
	s.expect(numbers(0, 10)...).commit()
	s.expect(numbers(10, 20)...).rollback()
	kept := s.Traits().KeptOnClose
	s.close()
	if (calls.Load() == 1) != kept {
		s.t.Fatalf("KeptOnClose is %v, but the put was called safe %d times", kept, calls.Load())
	}

	s.open()
	if kept {
		s.put("90")
		s.expect(numbers(10, 91)...).commit()
	}
	s.expectEmpty()
}
