package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

const (
	demoLines  = 200_000
	shownLines = 4
	brokenLine = "GET /this is not an access-log line"
)

const demoConfig = `
sources.access = { type = "taildir", paths = "access.log", interceptors = ["before", "parse", "after"], channels = "events" }
interceptors.before.type = "peek"
interceptors.parse = { type = "wasm", module = "parse.wasm", params.drop_path = "/healthz" }
interceptors.after.type = "peek"
channels.events.type = "memory"
sinks.archive = { type = "file", channel = "events", path = "out" }
`

// Command returns `sluice demo`.
func Command(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Run a real agent with a Wasm filter on a generated log",
		Long:    "Run a real agent with a Wasm filter on a generated log, in a temporary directory. It needs no server or toolchain.",
		Example: "  sluice demo",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "sluice-demo")
			if err != nil {
				return err
			}
			return errors.Join(demo(cmd.Context(), app.Options(cmd), dir), os.RemoveAll(dir))
		},
	}
}

func demo(ctx context.Context, options agent.Options, dir string) error {
	if err := writeInput(dir); err != nil {
		return err
	}
	seen := map[string]*[]seenEvent{"before": {}, "after": {}}
	options.Components = append(slices.Clip(options.Components),
		pipeline.Definition{Kind: pipeline.KindInterceptor, Type: "peek", New: func() any { return &peek{all: seen} }})
	options.Drain = true
	options.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	file := filepath.Join(dir, "agent.toml")
	a, err := agent.Load(file, options)
	if err != nil {
		return err
	}

	out := options.Stdout
	fmt.Fprintf(out, "Tailing %s lines of an access log, through a WebAssembly filter written in Rust, into a file.\n",
		humanize.Comma(demoLines))
	start := time.Now()
	if err := a.Run(ctx); err != nil {
		return err
	}
	took := time.Since(start)
	stored, err := admin.LoadStorage(file, options)
	if err != nil {
		return err
	}
	if err := showOutcomes(out, stored, *seen["before"], *seen["after"]); err != nil {
		return err
	}

	final := a.Status()
	final.Components = slices.DeleteFunc(final.Components, func(c status.Component) bool { return c.Type == "peek" })
	fmt.Fprintln(out)
	cli.PrintAccount(out, final, took)
	fmt.Fprintln(out, "\nNext: `sluice init first` writes a small agent for you to change.")
	return nil
}

func writeInput(dir string) error {
	log, err := os.Create(filepath.Join(dir, "access.log"))
	if err != nil {
		return err
	}
	err = writeLog(log, shownLines-1)
	_, broken := fmt.Fprintln(log, brokenLine)
	return errors.Join(err, broken, writeLog(log, demoLines-shownLines), log.Close(),
		os.WriteFile(filepath.Join(dir, "parse.wasm"), module, 0o600),
		os.WriteFile(filepath.Join(dir, "agent.toml"), []byte(demoConfig), 0o600))
}

// showOutcomes prints the first events as they entered the filter, and what became of each.
func showOutcomes(out io.Writer, a *admin.Agent, before, after []seenEvent) error {
	outcomes := map[pipeline.ID]string{}
	for _, s := range after {
		outcomes[s.id] = s.body
	}
	err := a.DeadLetters(admin.DeadLetterQuery{}, func(l admin.DeadLetter) error {
		outcomes[l.Event.ID()] = "(kept as a dead letter: " + l.Reason + ")"
		return nil
	})
	for _, s := range before {
		outcome, ok := outcomes[s.id]
		if !ok {
			outcome = "(dropped by the filter)"
		}
		fmt.Fprintf(out, "\nbefore  %s\nafter   %s\n", s.body, outcome)
	}
	return err
}

type seenEvent struct {
	id   pipeline.ID
	body string
}

// peek is an interceptor that notes the first events to pass it.
type peek struct {
	all  map[string]*[]seenEvent
	seen *[]seenEvent
}

func (p *peek) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Sequential: true}
}

func (p *peek) Open(_ context.Context, env pipeline.Env) error {
	p.seen = p.all[env.Name]
	return nil
}

func (p *peek) Intercept(_ context.Context, b *pipeline.Batch) error {
	for i := 0; i < b.Len() && len(*p.seen) < shownLines; i++ {
		*p.seen = append(*p.seen, seenEvent{b.At(i).ID(), string(b.At(i).Body())})
	}
	return nil
}
