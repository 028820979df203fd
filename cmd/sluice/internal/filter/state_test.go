package filter

import (
	"log/slog"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/filters/builtin/reduce"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestRunFiresEveryTimerAtTheEnd(t *testing.T) {
	file := configFile(t, `
		sources.app.interceptors = ["count", "short"]
		interceptors.count = { type = "reduce", gap = "1h", fields = [{ set = "body.n", count = true }] }
		interceptors.short = { type = "grok", patterns = '"n":%{INT:n:int}', output = "json" }`)
	sluice("a\nb\nc\n", "run", file).expect(t, 0, `{"n":3}`+"\n", "")
}

func TestABenchmarkMakesNoEventLate(t *testing.T) {
	host := harness.Host{Definition: reduce.Interceptor, Log: slog.New(slog.DiscardHandler)}
	filter, err := host.Open(t.Context(), harness.Keys{"window": "1m", "event_time": "text"})
	if err != nil {
		t.Fatal(err)
	}
	sample := agenttest.Batch(agenttest.Lines("2020-01-01T00:00:00Z", "2020-01-01T01:00:00Z")...)
	m, err := measure(t.Context(), filter, sample, 10*time.Millisecond)
	rounds := m.in / int64(batchSize.Events)
	if err != nil || rounds == 0 || m.failed > 0 || m.out != 2*rounds {
		t.Errorf("%+v, %v", m, err)
	}
}
