// Command embed runs an agent inside a Go program, with a source and a sink of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"

	"github.com/sluice-stream/sluice/filters/builtin/match"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

const config = `
sources.launch = { type = "countdown", from = 5, interceptors = ["odd"], channels = ["queue"] }
interceptors.odd = { type = "regex_filter", pattern = '[13579]$' }
channels.queue = { type = "file" }
sinks.speaker = { type = "announce", channel = "queue", prefix = "T minus" }
`

// countdown is a source. The agent fills its tagged fields from the config.
type countdown struct {
	From int `toml:"from" default:"10" max:"1000"`
}

func (c *countdown) Run(_ context.Context, in pipeline.Intake) error {
	b := pipeline.NewBatch()
	for n := c.From; n > 0; n-- {
		b.Add([]byte(strconv.Itoa(n)))
	}
	return in.Send(b)
}

// announce is a sink. After an error the agent gives it the batch again.
type announce struct {
	Prefix string `toml:"prefix,required"`
}

func (a *announce) Write(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		if _, err := fmt.Printf("%s %s\n", a.Prefix, e.Body()); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	a, err := agent.Parse("agent.toml", config, agent.Options{
		Components: []pipeline.Definition{
			pipeline.DefineSource[countdown]("countdown", ""),
			pipeline.DefineSink[announce]("announce", ""),
			match.Filter,
		},
		Drain: true, // return once the sources have finished and all is delivered
	})
	if err == nil {
		err = a.Run(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
}
