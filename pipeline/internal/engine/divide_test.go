package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// wasteful makes its batch grow by a MiB for each event. It appends "+" to each body, and emits an empty event.
type wasteful struct{}

var mebibyte = make([]byte, 1<<20)

func (*wasteful) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		if err := b.CheckGrowth(e.Index()); err != nil {
			return err
		}
		if body := e.Body(); len(body) > 0 {
			e.SetBody(mebibyte)
			e.SetBody(append(bytes.Clone(body), '+'))
			e.Emit([]byte{})
		}
	}
	return nil
}

func TestABatchThatGrowsIsDividedAndKeepsItsOrder(t *testing.T) {
	t.Parallel()
	s := setup("", oneWay+`
		sources.in = { type = "feed", interceptors = ["parse", "some", "all", "window"], channels = "c", batch_size = 40 }
		interceptors.parse.type = "script"
		interceptors.some = { type = "wasteful", when = { big = "*" } }
		interceptors.all.type = "wasteful"
		interceptors.window.type = "window"`)
	s.Components = append(s.Components, pipeline.DefineInterceptor[wasteful]("wasteful", ""))
	a := agenttest.Start(t, s)
	var events []agenttest.Event
	var want []string
	for i := range 100 {
		switch i % 10 {
		case 0:
			events = append(events, agenttest.Event{Body: "fail"})
		case 1, 3, 4, 8:
			events = append(events, agenttest.Event{Body: fmt.Sprint(i), Headers: map[string]string{"big": "yes"}})
			want = append(want, fmt.Sprint(i, "++"))
		default:
			events = append(events, agenttest.Event{Body: fmt.Sprint(i)})
			want = append(want, fmt.Sprint(i, "+"))
		}
	}
	a.Feed("in", events...)
	stop(t, a)
	wantBodies(t, agenttest.Lines(strings.Fields(strings.Join(agenttest.Bodies(a.Received("out")), " "))...), want...)
	in := a.Component("some").In
	failed := a.Component("in").DeadLettered
	if in != 90 || failed != 10 {
		t.Errorf("%d events entered the step, and %d failed", in, failed)
	}
}

// positioned sends one batch of 20 events, whose ids name their positions.
type positioned struct{}

func (*positioned) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Bookmarked}
}

func (*positioned) Run(ctx context.Context, in pipeline.Intake) error {
	origin := in.Origin("only")
	b := pipeline.NewBatch()
	for position := range int64(20) {
		b.Add([]byte("event")).SetID(origin.ID().At(position))
	}
	return origin.Send(ctx, b, 20)
}

// reversing turns a batch around, and lets each event keep its id.
type reversing struct{}

func (*reversing) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		opposite := b.At(b.Len() - 1 - e.Index())
		e.Emit(opposite.Body()).SetID(opposite.ID())
		e.Drop()
	}
	return nil
}

// callCounter counts its calls.
type callCounter struct{ env pipeline.Env }

func (c *callCounter) Open(_ context.Context, env pipeline.Env) error {
	c.env = env
	return nil
}

func (c *callCounter) Intercept(context.Context, *pipeline.Batch) error {
	c.env.Metrics.Counter("calls").Add(1)
	return nil
}

// A part's put says that all before some position is stored, which after a reordering would be untrue.
func TestAReorderedBatchIsStoredWhole(t *testing.T) {
	t.Parallel()
	for first, wantWhole := range map[string]bool{"callCounter": false, "reversing": true} {
		s := setup("", fmt.Sprintf(`
			sources.in = { type = "positioned", interceptors = ["first", "grow", "last"], channels = "c" }
			interceptors = { first.type = %q, grow.type = "wasteful", last.type = "callCounter" }
			channels.c.type = "file"
			sinks.out = { type = "capture", channel = "c" }`, first))
		s.Components = append(s.Components,
			pipeline.DefineSource[positioned]("positioned", ""), pipeline.DefineInterceptor[reversing]("reversing", ""),
			pipeline.DefineInterceptor[wasteful]("wasteful", ""), pipeline.DefineInterceptor[callCounter]("callCounter", ""))
		a := agenttest.Start(t, s)
		a.Await("out", 40)
		if parts := a.Metric("last", "calls"); (parts == 1) != wantWhole {
			t.Errorf("behind %s, the batch went on in %d parts", first, parts)
		}
		stop(t, a)
	}
}
