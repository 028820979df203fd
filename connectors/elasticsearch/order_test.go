package elasticsearch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// store models an index: each document is the list of the changes that it is made of.
type store map[string][]int

func (s store) apply(action, id string, serial int) (conflict bool) {
	switch _, exists := s[id]; {
	case action == "create" && exists:
		return true
	case action == "delete":
		delete(s, id)
	case action == "update":
		s[id] = append(s[id], serial)
	default:
		s[id] = []int{serial}
	}
	return false
}

// A real server refuses single items of one shard only by chance, so a fake does it at random.
func TestRetriesNeverReorderADocumentsChanges(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := store{}
		got := store{}
		latest := map[string]int{}
		var events []event
		for serial := range 60 {
			action := []string{"index", "index", "delete", "update", "create"}[random.IntN(5)]
			id := strconv.Itoa(random.IntN(6))
			events = append(events, event{fmt.Sprintf(`{"n":%d}`, serial), "key", id, "op", action})
			want.apply(action, id, serial)
		}

		var mu sync.Mutex
		server := serve(t, answering(t, func(c change) string {
			mu.Lock()
			defer mu.Unlock()
			if random.IntN(4) == 0 {
				return overloaded
			}
			serial := latest[c.ID] // a delete carries none
			if c.action == "update" {
				_, _ = fmt.Sscanf(string(c.document["doc"]), `{"n":%d}`, &serial)
			} else if c.action != "delete" {
				serial, _ = strconv.Atoi(string(c.document["n"]))
			}
			if serial < latest[c.ID] {
				t.Errorf("seed %d: change %d of document %s came after change %d", seed, serial, c.ID, latest[c.ID])
			}
			latest[c.ID] = serial
			if got.apply(c.action, c.ID, serial) {
				return `{"status":409,"error":{"type":"version_conflict_engine_exception"}}`
			}
			return accepted
		}))
		s := open(t, server.URL, "users", keyed, func(s *sink) { s.RequestBytes = 100 << (seed % 8) })
		for b := batchOf(events...); b.Len() > 0; {
			outcomes := attempt(t, s, b)
			if len(outcomes.Rejected) > 0 || server.requests.Load() > 1000 {
				t.Fatalf("seed %d: after %d requests: %v", seed, server.requests.Load(), &outcomes)
			}
			b = pendingOf(b, outcomes)
		}
		mu.Lock()
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("seed %d: the index holds %v, want %v", seed, got, want)
		}
		mu.Unlock()
	}
}

func TestReplacementsOfOneDocumentShareARequest(t *testing.T) {
	server := serve(t, accepting(t))
	s := open(t, server.URL, "users", keyed)
	wantDelivered(t, attempt(t, s, batchOf(numbered(1000, "key", "hot")...)))
	if n := server.requests.Load(); n != 1 {
		t.Errorf("made %d requests, want 1", n)
	}
	if n := s.Traits().Parallel; n != 1 {
		t.Errorf("%d batches may be in flight, want 1", n)
	}
}

func TestARejectedChangeDoesNotExcuseAnEarlierOne(t *testing.T) {
	server := serve(t, answering(t, func(c change) string {
		if string(c.document["n"]) == "0" {
			return overloaded
		}
		return `{"status":400,"error":{"type":"mapper_parsing_exception"}}`
	}))
	outcomes := attempt(t, open(t, server.URL, "users", keyed), batchOf(numbered(2, "key", "a")...))
	if !maps.Equal(outcomes.Pending, map[int]bool{0: true}) || fateOf(outcomes, 1) != "rejected" {
		t.Errorf("pending %v and rejected %v, want the first and the second", outcomes.Pending, outcomes.Rejected)
	}
}
