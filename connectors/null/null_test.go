package null

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func TestTakesEverything(t *testing.T) {
	if err := new(sink).Write(t.Context(), agenttest.Batch(agenttest.Lines("a", "")...)); err != nil {
		t.Error(err)
	}
}
