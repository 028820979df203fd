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
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

func runCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run MODULE|DIR",
		Short: "Send the lines of stdin through a filter, and print the bodies",
		Long: `Send the lines of stdin through a filter as they arrive, and print the bodies that come out. A project is
built first if its module is stale. Ticks come on time, and a last one at the end.
Failures and counters go to stderr. The exit code is 1 if the filter failed any event.`,
		Example: `  sluice filter run mine < app.log
  tail -f app.log | sluice filter run route.wasm --param from=400 --json`,
		Args: cli.Args(1, 1),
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
		module, _, err := locate(cmd, args[0])
		if err != nil {
			return err
		}
		filter, err := host(app, ".").Open(cmd.Context(), harness.Merge(module, keys))
		if err != nil {
			return err
		}
		defer filter.Close()
		s := &stream{filter: filter, json: *asJSON, terminal: isTerminal(cmd.OutOrStdout()),
			out: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), report: cmd.ErrOrStderr()}
		return s.run(cmd.Context(), in)
	}
	return cmd
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// stream is one `sluice filter run`.
type stream struct {
	filter         *harness.Filter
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
	err = errors.Join(err, s.tick(context.WithoutCancel(ctx), true))
	counters := s.filter.Counters()
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		fmt.Fprintf(s.report, "counter %s = %d\n", name, counters[name])
	}
	if err == nil && s.failures > 0 {
		return fmt.Errorf("the filter had %s", plural(s.failures, "failure"))
	}
	return err
}

// pump filters events, and gives ticks, until the input or ctx ends.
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

	ticks := time.Tick(s.filter.TickInterval()) // nil for none
	calls := context.WithoutCancel(ctx)         // an interrupted call would lose the state that the last tick emits
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticks:
			err = s.tick(calls, false)
		case c := <-chunks:
			err = s.send(calls, c)
		}
		if err != nil {
			return err
		}
	}
}

func (s *stream) send(ctx context.Context, c chunk) error {
	defer c.Release()
	result, err := s.filter.Apply(ctx, c.Batch)
	if err != nil {
		return err
	}
	for _, failure := range result.Failures {
		s.fail(fmt.Sprint("line ", c.lines[failure.Index]), failure.Reason)
	}
	return cmp.Or(s.print(c.Batch), c.err)
}

func (s *stream) tick(ctx context.Context, last bool) error {
	b := pipeline.NewBatch()
	defer b.Release()
	result, err := s.filter.Tick(ctx, b, last)
	if err != nil {
		s.fail("a tick", err.Error())
		return nil
	}
	for _, failure := range result.Failures {
		s.fail("an event of a tick", failure.Reason)
	}
	if b.Len() == 0 {
		return nil
	}
	return s.print(b)
}

func (s *stream) fail(what, reason string) {
	s.failures++
	fmt.Fprintf(s.report, "%s failed: %s\n", what, indent(reason, "    "))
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
