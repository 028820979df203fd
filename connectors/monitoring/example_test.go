package monitoring_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/connectors/generate"
	"github.com/sluice-stream/sluice/connectors/monitoring"
	"github.com/sluice-stream/sluice/connectors/null"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// printer is a reporter with one key in [monitoring].
type printer struct {
	Every time.Duration `toml:"print_every" min:"1ms"`
}

func (p *printer) Report(ctx context.Context, _ pipeline.Env, status func() agent.Status) error {
	if p.Every == 0 {
		return nil // the config does not ask for it
	}
	for stopped := false; !stopped; {
		select {
		case <-time.After(p.Every):
		case <-ctx.Done(): // the sinks have stopped, so these figures are final
			stopped = true
		}
		now := status()
		fmt.Println("delivered", now.Total.Out)
		for _, reading := range now.Metrics {
			fmt.Println(reading.Name, reading.Value)
		}
	}
	return nil
}

// A program runs its own reporter beside the HTTP one. Its counter reaches both: Prometheus sees
// sluice_agent_logins_total.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	var metrics pipeline.Metrics
	metrics.Counter("logins").Add(7)
	a, err := agent.Parse(filepath.Join(dir, "agent.toml"), `
		sources.numbers = { type = "seq", count = 100, channels = ["main"] }
		channels.main = { type = "memory" }
		sinks.discard = { type = "null", channel = "main" }
		monitoring = { listen = "127.0.0.1:0", print_every = "1h" }`,
		agent.Options{
			Components: []pipeline.Definition{generate.Seq, null.Sink},
			Reporters:  []func() agent.Reporter{monitoring.HTTP(nil), func() agent.Reporter { return new(printer) }},
			Metrics:    &metrics,
			Drain:      true,
		})
	if err == nil {
		err = a.Run(context.Background())
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// delivered 100
	// rejected_reloads 0
	// reloads 0
	// logins 7
}
