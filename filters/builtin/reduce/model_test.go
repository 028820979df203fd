package reduce

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// model makes rows the plain way, from all the events in order. Its times are in units of tick.
type model struct {
	window, gap, timeout, maxEvents int
	starts, ends, collects          bool
}

// tick is less than a second, and does not divide one, so that parts share timers in every way.
const tick = 375 * time.Millisecond

func ticks(n int) time.Duration { return time.Duration(n) * tick }

type modelEvent struct{ at, key, n int }

func randomModel(random *rand.Rand) (m model) {
	sometimes := func(n int) int { return n * (random.IntN(3) / 2) }
	for m.window+m.gap+m.timeout == 0 {
		m = model{window: sometimes(20), gap: sometimes(6), timeout: sometimes(15)}
	}
	if random.IntN(2) == 0 {
		m.maxEvents = sometimes(4)
		m.starts = sometimes(1) > 0
		m.ends = sometimes(1) > 0
		m.collects = sometimes(1) > 0
	}
	return m
}

func (m model) keys(lateness int) string {
	text := fmt.Sprintf("group_by = 'body.k'\nlateness = '%s'\n", ticks(lateness))
	add := func(given bool, format string, args ...any) {
		if given {
			text += fmt.Sprintf(format+"\n", args...)
		}
	}
	add(m.window > 0, "window = '%s'", ticks(m.window))
	add(m.gap > 0, "gap = '%s'", ticks(m.gap))
	add(m.timeout > 0, "timeout = '%s'", ticks(m.timeout))
	add(m.maxEvents > 0, "max_events = %d", m.maxEvents)
	add(m.starts, "starts_when = 'body.n < 15'")
	add(m.ends, "ends_when = 'body.n > 85'")
	add(true, "fields = [{ set = 'body.sum', sum = 'body.n' }, { set = 'body.first', first = 'body.n' }, { set = 'body.last', last = 'body.n' },")
	add(m.collects, "{ set = 'body.all', concat = 'body.n', separator = ' ' }, { set = 'headers.seen', unique = 'body.n' },")
	return text + "]"
}

func (m model) rows(events []modelEvent) (rows []string) {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b modelEvent) int { return cmp.Compare(a.at, b.at) })
	open := map[int][]modelEvent{}
	closeRow := func(key int, rule string) {
		rows = append(rows, m.row(open[key], rule))
		delete(open, key)
	}
	for _, e := range events {
		if group := open[e.key]; group != nil {
			if deadline, rule := m.deadline(group); e.at >= deadline {
				closeRow(e.key, rule)
			} else if m.starts && e.n < 15 {
				closeRow(e.key, "starts_when")
			}
		}
		open[e.key] = append(open[e.key], e)
		if m.ends && e.n > 85 {
			closeRow(e.key, "ends_when")
		} else if len(open[e.key]) == m.maxEvents {
			closeRow(e.key, "max_events")
		}
	}
	for key, group := range open {
		_, rule := m.deadline(group)
		closeRow(key, rule)
	}
	return rows
}

func (m model) deadline(group []modelEvent) (at int, rule string) {
	at = 1 << 30
	if m.window > 0 {
		at = (group[0].at/m.window + 1) * m.window
		rule = "window"
	}
	if end := group[len(group)-1].at + m.gap; m.gap > 0 && end < at {
		at = end
		rule = "gap"
	}
	if end := group[0].at + m.timeout; m.timeout > 0 && end < at {
		return end, "timeout"
	}
	return at, rule
}

func (m model) row(group []modelEvent, rule string) string {
	first := group[0]
	last := group[len(group)-1]
	total := 0
	var all []string
	for _, e := range group {
		total += e.n
		all = append(all, fmt.Sprint(e.n))
	}
	fields := fmt.Sprintf(`"k":%d,"sum":%d,"first":%d,"last":%d`, first.key, total, first.n, last.n)
	if m.collects {
		fields += fmt.Sprintf(`,"all":%q`, strings.Join(all, " "))
	}
	if m == (model{window: m.window, collects: m.collects}) {
		first.at -= first.at % m.window
		last.at = first.at + m.window
	}
	return fmt.Sprintf("{%s} %v-%v %d %s", fields, ticks(first.at).Seconds(), ticks(last.at).Seconds(), len(group), rule)
}

func TestRowsAreThoseOfTheEventsInOrder(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := randomModel(random)
		disorder := []int{0, 5, 40}[random.IntN(3)]
		keys := m.keys(disorder + 500*random.IntN(2)) // which makes the watermark lag behind many rows

		k := bt.Keep(t, Interceptor, keys)
		var events []modelEvent
		var batch []agenttest.Event
		for i := range 150 {
			e := modelEvent{at: i + random.IntN(disorder+1), key: random.IntN(3), n: random.IntN(100)}
			events = append(events, e)
			batch = append(batch, bt.At(ticks(e.at), fmt.Sprintf(`{"k":%d,"n":%d}`, e.key, e.n)))
			if random.IntN(10) == 0 {
				k.Send(batch...)
				batch = nil
			} else if random.IntN(50) == 0 {
				k.Restart(Interceptor, keys)
			}
		}
		k.Send(batch...)
		k.CloseWindows()

		got := slices.Sorted(slices.Values(briefs(t, k)))
		want := slices.Sorted(slices.Values(m.rows(events)))
		if !slices.Equal(got, want) || k.Failed != nil {
			t.Fatalf("seed %d\n%s\ngot\n%s\nwant\n%s\nfailures %q", seed, keys, strings.Join(got, "\n"), strings.Join(want, "\n"), k.Failed)
		}
		checkNothingIsLeftOrShared(t, k)
	}
}

func checkNothingIsLeftOrShared(t *testing.T, k *bt.Keeper) {
	const keysOfNoGroup = 5
	if keys := k.Metrics.Gauge("state_keys").Load(); keys > keysOfNoGroup || k.Metrics.Gauge("state_timers").Load() > 0 {
		t.Fatalf("state is left: %v", k.Metrics.Read())
	}
	seen := map[pipeline.ID]bool{}
	for _, id := range k.IDs {
		seen[id] = true
	}
	if len(seen) != len(k.IDs) {
		t.Fatalf("%d rows have %d ids", len(k.IDs), len(seen))
	}
}
