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
