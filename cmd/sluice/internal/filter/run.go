package filter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

func runCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SCRIPT|MODULE|DIR|CONFIG [NAME]",
		Short: "Send the lines of stdin through a filter, and print the bodies",
		Long: `Send the lines of stdin through a filter as they arrive, and print the bodies that come out. A project is
built first if its module is stale. Ticks and timers come on time. At the end, every timer fires, and a last tick comes.
With a config, NAME is an interceptor of any type, or a source, which stands for all its interceptors. NAME may be
left out if there is only one source. The rest of the config is not read, and no agent is affected.
A source's format, multiline and encoding are not applied; give an event of several lines with --from-json.
Failures and counters go to stderr. The exit code is 1 if the filter failed any event.`,
		Example: `  sluice filter run mine < app.log
  sluice filter run agent.toml parse --json < app.log
  tail -f app.log | sluice filter run route.wasm --param from=400 --json`,
		Args: cli.Args(1, 2),
	}
	settings := addSettings(cmd)
	flags := addInputFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each event as JSON, with its headers and routes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		keys, err := settings.keys()
		if err != nil {
			return err
		}
		in, err := flags.open(cmd.InOrStdin())
		if err != nil {
			return err
		}
		chain, err := openChain(app, cmd, args, keys)
		for _, filter := range chain {
			defer filter.Close()
		}
		if err != nil {
			return err
		}
		if isConfig(args[0]) && !flags.json {
			noteFraming(cmd.ErrOrStderr(), args)
		}
		s := &stream{chain: chain, json: *asJSON, terminal: isTerminal(cmd.OutOrStdout()),
			out: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), report: cmd.ErrOrStderr()}
		return s.run(cmd.Context(), in)
	}
	return cmd
}

// openChain opens the filters that the arguments name. The caller closes them, even after an error.
func openChain(app *cli.App, cmd *cobra.Command, args []string, keys harness.Keys) ([]*harness.Filter, error) {
	defer interpreter.FetchOnDemand(cmd.Context(), cmd.ErrOrStderr())()
	switch {
	case isConfig(args[0]) && len(keys) > 0:
		return nil, cli.Usagef("--param, --file and --set are for a module; with a config, put the keys in its table")
	case isConfig(args[0]) && len(args) == 1:
		return harness.OpenChain(cmd.Context(), args[0], "", app.Options(cmd))
	case isConfig(args[0]):
		return harness.OpenChain(cmd.Context(), args[0], args[1], app.Options(cmd))
	case len(args) > 1:
		return nil, cli.Usagef("a NAME follows only a config, whose name ends in .toml; give the lines on stdin")
	}
	module, _, err := locate(cmd, args[0])
	if err != nil {
		return nil, err
	}
	filter, err := host(app, ".").Open(cmd.Context(), harness.Merge(module, keys))
	if err != nil {
		return nil, err
	}
	return []*harness.Filter{filter}, nil
}

func isConfig(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// stream is one `sluice filter run`.
type stream struct {
	chain          []*harness.Filter
	json, terminal bool
	out            *bufio.Writer
	report         io.Writer
	failures       int
}

func (s *stream) run(ctx context.Context, in *input) error {
	err := s.pump(ctx, in)
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		err = nil
	}
	for step, filter := range s.chain {
		calls := context.WithoutCancel(ctx)
		err = errors.Join(err, filter.CloseWindows(calls, s.after(calls, step, "a timer")), s.tick(calls, step, true))
		counters := filter.Counters()
		for _, name := range slices.Sorted(maps.Keys(counters)) {
			fmt.Fprintf(s.report, "counter %s%s = %d\n", name, s.in(filter), counters[name])
		}
	}
	if err == nil && s.failures > 0 {
		return fmt.Errorf("the filter had %s", plural(s.failures, "failure"))
	}
	return err
}

// timerInterval is how often a stream looks for timers that are due.
const timerInterval = 100 * time.Millisecond

// pump filters events, gives ticks and fires timers, until the input or ctx ends.
func (s *stream) pump(ctx context.Context, in *input) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	chunks := make(chan chunk)
	go func() { // not waited for, since a read of stdin cannot be interrupted
		for more := true; more; {
			c := in.next()
			select {
			case chunks <- c:
				more = c.err == nil
			case <-ctx.Done():
				return
			}
		}
	}()

	ticks := make(chan int)
	for step, filter := range s.chain {
		go sendTicks(ctx, filter.TickInterval(), step, ticks)
	}
	calls := context.WithoutCancel(ctx) // an interrupted call would lose the state that the last tick emits
	timers := time.Tick(timerInterval)
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-timers:
			err = s.fireTimers(calls)
		case step := <-ticks:
			err = s.tick(calls, step, false)
		case c := <-chunks:
			err = s.send(calls, c)
		}
		if err != nil {
			return err
		}
	}
}

// sendTicks sends step after each interval, until ctx ends. An interval of 0 never passes.
func sendTicks(ctx context.Context, interval time.Duration, step int, ticks chan<- int) {
	clock := time.Tick(interval)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-clock:
			select {
			case <-ctx.Done():
			case ticks <- step:
			}
		}
	}
}

func (s *stream) send(ctx context.Context, c chunk) error {
	defer c.Release()
	var ids []pipeline.ID // unlike its index, an event's id stays when others are dropped
	for e := range c.All() {
		ids = append(ids, e.ID())
	}
	err := s.apply(ctx, s.chain, c.Batch, func(e pipeline.Event) string {
		if i := slices.Index(ids, e.ID()); i >= 0 {
			return fmt.Sprint("line ", c.lines[i])
		}
		return "an emitted event"
	})
	return cmp.Or(err, c.err)
}

// apply sends b through the filters, and prints what comes out. describe names an event that failed.
func (s *stream) apply(ctx context.Context, filters []*harness.Filter, b *pipeline.Batch, describe func(pipeline.Event) string) error {
	for _, filter := range filters {
		result, err := filter.Apply(ctx, b)
		if err != nil {
			return err
		}
		for _, failure := range result.Failures {
			s.fail(describe(failure.Event), filter, failure.Reason)
		}
	}
	return s.print(b)
}

func (s *stream) tick(ctx context.Context, step int, last bool) error {
	filter := s.chain[step]
	b := pipeline.NewBatch()
	defer b.Release()
	result, err := filter.Tick(ctx, b, last)
	if err != nil {
		s.fail("a tick", filter, err.Error())
		return nil
	}
	return s.after(ctx, step, "a tick")(b, result)
}

func (s *stream) fireTimers(ctx context.Context) error {
	for step, filter := range s.chain {
		if err := filter.Wait(ctx, timerInterval, s.after(ctx, step, "a timer")); err != nil {
			return err
		}
	}
	return nil
}

// after returns what takes the output of a step's tick or timer through the later steps.
func (s *stream) after(ctx context.Context, step int, cause string) harness.Receiver {
	emitted := "an event of " + cause
	return func(b *pipeline.Batch, result admin.Result) error {
		for _, failure := range result.Failures {
			s.fail(emitted, s.chain[step], failure.Reason)
		}
		if b.Len() == 0 {
			return nil
		}
		return s.apply(ctx, s.chain[step+1:], b, func(pipeline.Event) string { return emitted })
	}
}

func (s *stream) fail(what string, filter *harness.Filter, reason string) {
	s.failures++
	fmt.Fprintf(s.report, "%s failed%s: %s\n", what, s.in(filter), indent(reason, "    "))
}

// in names a filter, as the end of a phrase, if there are several.
func (s *stream) in(filter *harness.Filter) string {
	if len(s.chain) == 1 {
		return ""
	}
	return " in " + filter.Name()
}

// print leaves errors to the final flush, for which the writer keeps them.
func (s *stream) print(b *pipeline.Batch) error {
	encoder := cli.JSONLines(s.out)
	for e := range b.All() {
		switch {
		case s.json:
			event := cli.EventOf(admin.SnapshotOf(e))
			event.ID = "" // it is random here
			_ = encoder.Encode(event)
		case s.terminal:
			fmt.Fprintln(s.out, cli.PrintableLines(string(e.Body())))
		default:
			_, _ = s.out.Write(e.Body())
			_ = s.out.WriteByte('\n')
		}
	}
	return s.out.Flush()
}
