package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

type recoveryMethod struct{}

func (recoveryMethod) Run(context.Context, pipeline.Intake) error { return nil }
func (recoveryMethod) Recovery() pipeline.Recovery                { return pipeline.Bookmarked }

type sequentialMethod struct{}

func (sequentialMethod) Intercept(context.Context, *pipeline.Batch) error { return nil }
func (sequentialMethod) Sequential() bool                                 { return true }

func TestAMethodThatWouldBeIgnoredIsAMistake(t *testing.T) {
	s := setup("", `
		sources.in = { type = "own", interceptors = ["f"], channels = ["c"] }
		interceptors.f = { type = "own" }
		channels.c = { type = "memory" }
		sinks.out = { type = "capture", channel = "c" }`)
	s.Components = append(s.Components, pipeline.DefineSource[recoveryMethod]("own", ""), pipeline.DefineInterceptor[sequentialMethod]("own", ""))
	err := agenttest.Check(t, s)
	for _, want := range []string{"method Recovery", "pipeline.SourceTraits", "method Sequential", "pipeline.InterceptorTraits"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mistake that says %q", err, want)
		}
	}
}
