package rehearsal_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/rehearsal"
)

// unopened is a source and a sink that a rehearsal must leave alone.
type unopened struct{}

func (*unopened) Open(context.Context, pipeline.Env) error     { panic("opened") }
func (*unopened) Run(context.Context, pipeline.Intake) error   { panic("run") }
func (*unopened) Write(context.Context, *pipeline.Batch) error { panic("written") }

// counter drops events, and emits their number in each tick. It cannot work on the body "stuck".
type counter struct{ events int }

func (c *counter) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		if string(e.Body()) == "stuck" {
			return errors.New("out of order")
		}
		c.events++
		e.Drop()
	}
	return nil
}

func (*counter) TickInterval() time.Duration { return time.Hour }

func (c *counter) Tick(_ context.Context, b *pipeline.Batch, last bool) error {
	b.Add(fmt.Append(nil, c.events, last))
	return nil
}

func open(t *testing.T) *rehearsal.Run {
	c, err := config.Parse("agent.toml", `
sources.in = { type = "x", channels = ["all", "counts"] }
interceptors.count.type = "counter"
channels.all.type = "memory"
channels.counts = { type = "memory", interceptors = "count" }
sinks.all = { type = "x", channel = "all" }
sinks.counts = { type = "x", channel = "counts" }
`, config.Options{Definitions: []pipeline.Definition{
		channels.Memory, pipeline.DefineSource[unopened]("x", ""), pipeline.DefineSink[unopened]("x", ""),
		pipeline.DefineInterceptor[counter]("counter", ""),
	}})
	if err != nil {
		t.Fatal(err)
	}
	run, err := rehearsal.Setup{Config: c, TempDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}.Open(t.Context(), "in", false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Close() })
	return run
}

func send(run *rehearsal.Run, body string) error {
	b := pipeline.NewBatch()
	b.Add([]byte(body))
	return run.Send(b)
}

func TestAChannelsFilterKeepsStateAndTicks(t *testing.T) {
	run := open(t)
	if err := errors.Join(send(run, "a"), run.Tick(false), send(run, "b"), run.Tick(true)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, sink := range run.Outputs {
		for _, record := range run.Written[sink] {
			got = append(got, sink+": "+string(record.Body))
		}
	}
	if want := "all: a, all: b, counts: 1 false, counts: 2 true"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestAFilterThatCannotWorkEndsTheRun(t *testing.T) {
	err := send(open(t), "stuck")
	if err == nil || err.Error() != `interceptor "count@counts" cannot work: out of order` {
		t.Errorf("got %v", err)
	}
}
