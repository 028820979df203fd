package filter

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// measurement is what a benchmark saw.
type measurement struct {
	// elapsed is the time in the filter, with the copies to and from it.
	elapsed                  time.Duration
	in, out, dropped, failed int64
	bytes, memory, resets    int64
}

// measure sends the sample through the filter, round and round, after one batch that starts the instance.
func measure(ctx context.Context, filter *harness.Filter, sample *pipeline.Batch, duration time.Duration) (measurement, error) {
	if filter.HasState() {
		return measureRounds(ctx, filter, sample, duration)
	}
	var warmUp, m measurement
	next := 0
	fill := func() *pipeline.Batch {
		b := pipeline.NewBatch()
		for !b.Full(batchSize) {
			room := pipeline.Size{Events: batchSize.Events - b.Len(), Bytes: batchSize.Bytes}
			n := max(sample.Fit(next, room).Events, 1)
			b.Append(sample, next, next+n)
			next = (next + n) % sample.Len()
		}
		return b
	}
	err := warmUp.send(ctx, filter, fill())
	for ticks := time.Tick(filter.TickInterval()); err == nil && m.elapsed < duration; {
		select {
		case <-ticks:
			err = m.tick(ctx, filter)
		default:
		}
		if err == nil {
			err = m.send(ctx, filter, fill())
		}
	}
	m.resets = filter.Resets()
	return m, err
}

// measureRounds is for a filter with state, to which a second round would be all duplicates, or all late.
func measureRounds(ctx context.Context, filter *harness.Filter, sample *pipeline.Batch, duration time.Duration) (measurement, error) {
	var warmUp, m measurement
	err := warmUp.round(ctx, filter, sample)
	for err == nil && m.elapsed < duration {
		err = m.round(ctx, filter, sample)
	}
	m.resets = filter.Resets()
	return m, err
}

// round sends the sample into an empty state. To fill a batch, it repeats each event in its place, so that time does
// not go back.
func (m *measurement) round(ctx context.Context, filter *harness.Filter, sample *pipeline.Batch) error {
	filter.ClearState()
	repeats := max(batchSize.Events/sample.Len(), 1)
	for next := 0; next < repeats*sample.Len(); {
		b := pipeline.NewBatch()
		for ; next < repeats*sample.Len() && !b.Full(batchSize); next++ {
			b.AddCopy(sample.At(next / repeats))
		}
		if err := m.send(ctx, filter, b); err != nil {
			return err
		}
	}
	start := time.Now()
	defer func() { m.elapsed += time.Since(start) }()
	return filter.CloseWindows(ctx, func(b *pipeline.Batch, result admin.Result) error {
		m.count(filter, b, result)
		return nil
	})
}

func (m *measurement) send(ctx context.Context, filter *harness.Filter, b *pipeline.Batch) error {
	size := b.Size()
	m.in += int64(size.Events)
	m.bytes += size.Bytes
	return m.time(filter, b, func() (admin.Result, error) { return filter.Apply(ctx, b) })
}

func (m *measurement) tick(ctx context.Context, filter *harness.Filter) error {
	b := pipeline.NewBatch()
	return m.time(filter, b, func() (admin.Result, error) { return filter.Tick(ctx, b, false) })
}

func (m *measurement) time(filter *harness.Filter, b *pipeline.Batch, call func() (admin.Result, error)) error {
	defer b.Release()
	start := time.Now()
	result, err := call()
	m.elapsed += time.Since(start)
	m.count(filter, b, result)
	return err
}

func (m *measurement) count(filter *harness.Filter, b *pipeline.Batch, result admin.Result) {
	m.out += int64(b.Len())
	m.dropped += int64(result.Filtered)
	m.failed += int64(len(result.Failures))
	m.memory = max(m.memory, filter.Memory())
}

func (m *measurement) print(out io.Writer) error {
	seconds := m.elapsed.Seconds()
	_, err := fmt.Fprintf(out, `time     %.0f ns/event
rate     %s events/s, %s/s, on one instance
memory   %s at most, with %s
events   %s in (%d bytes each), %s out, %s dropped, %s failed
`,
		seconds*1e9/float64(m.in),
		humanize.Comma(int64(float64(m.in)/seconds)), humanize.IBytes(uint64(float64(m.bytes)/seconds)),
		humanize.IBytes(uint64(m.memory)), plural(int(m.resets), "reset"),
		humanize.Comma(m.in), m.bytes/m.in, humanize.Comma(m.out), humanize.Comma(m.dropped), humanize.Comma(m.failed))
	return err
}
