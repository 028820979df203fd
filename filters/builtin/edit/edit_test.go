package edit

import (
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// check sends cases through steps, which are TOML tables with commas between them.
func check(t *testing.T, steps string, cases ...bt.Case) {
	t.Helper()
	bt.Check(t, Interceptor, "steps = ["+steps+"]", cases...)
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, "../../../docs/edit.md") }

func TestTheSampleDoesWhatTheManualShows(t *testing.T) {
	bt.Check(t, Interceptor, sample[len("[interceptors.tidy]\ntype = \"edit\"\n"):],
		bt.Case{
			In:      `{"lvl":"warn","app":"Shop","cookie":"x","debug_sql":"…","user":{"id":7,"password":"hunter2"}}`,
			Body:    `{"app":"shop","user":{"id":7,"password":"****"},"log":{"level":"warn"},"env":"production"}`,
			Headers: bt.H{"key": "7"},
		},
		bt.Case{In: `{"level":"DEBUG"}`, Dropped: true})
}

func TestSplitMakesAnEventOfEachElement(t *testing.T) {
	check(t, `{ split = "body.a" }`, bt.Case{In: `{"a":[1],"b":2}`, Body: `{"a":1,"b":2}`})
}
