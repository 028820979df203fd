// Sluice is a stream agent: it moves events from sources, through your WebAssembly filters, to sinks.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/configtest"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/demo"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/dlq"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/run"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/tap"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top"
)

func main() {
	app := &cli.App{Components: components, Reporters: reporters}
	os.Exit(app.Execute(&cobra.Command{
		Use:   "sluice",
		Short: "Move events from sources, through your WebAssembly filters, to sinks",
		Example: `  sluice demo                            see it work; needs nothing else
  sluice init first                      write an agent, its test cases and a sample log
  sluice test first/agent.toml           test it
  sluice run first/agent.toml --drain    run it`,
	},
		demo.Command(app),
		demo.InitCommand(),
		run.Command(app),
		run.CheckCommand(app),
		configtest.Command(app),
		run.ReloadCommand(app),
		run.SchemaCommand(app),
		top.Command(app),
		tap.Command(app),
		flume.AgentCommand(app),
		flume.ImportCommand(app),
		filter.Command(app),
		dlq.Command(app), dlq.StateCommand(app),
		dlq.ChannelCommand(app), dlq.StrandedCommand(app),
	))
}
