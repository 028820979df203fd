package generate

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSamples(t *testing.T) {
	agenttest.CheckSample(t, Seq, "README.md")
	agenttest.CheckSample(t, Stress, "README.md")
}

func TestBodies(t *testing.T) {
	var numbers []string
	for n := range 10_000 {
		numbers = append(numbers, strconv.Itoa(n))
	}
	for keys, want := range map[string][]string{
		`type = "seq", count = 10000`:             numbers,
		`type = "seq"`:                            nil,
		`type = "stress", count = 2, size = "3B"`: {"\x7f\x7f\x7f", "\x7f\x7f\x7f"},
	} {
		a := agenttest.Drain(t, agenttest.Setup{Components: []pipeline.Definition{Seq, Stress}, Config: `
			sources.in = { channels = "c", ` + keys + ` }
			channels.c.type = "memory"
			sinks.out = { type = "capture", channel = "c" }`})
		if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, want) {
			t.Errorf("%s: got %d events", keys, len(got))
		}
	}
}

type counting struct {
	pipeline.Intake
	events int
}

func (*counting) BatchSize() pipeline.Size { return pipeline.Size{Events: 100, Bytes: 1000} }

func (c *counting) Send(b *pipeline.Batch) error {
	c.events += b.Len()
	return nil
}

func TestRate(t *testing.T) {
	for _, rate := range []float64{0.5, 20_000} {
		synctest.Test(t, func(t *testing.T) { // in simulated time
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second+time.Microsecond)
			defer cancel()
			in := new(counting)
			if err := (&seq{pace{Rate: rate}}).Run(ctx, in); err != nil || float64(in.events) < 9.99*rate || float64(in.events) > 10*rate+1 {
				t.Errorf("%d events in 10 s at a rate of %v: %v", in.events, rate, err)
			}
		})
	}
}
