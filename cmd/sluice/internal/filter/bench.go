package filter

import (
	"errors"
	"io"
	"os"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
)

// sampleSize is as much of the input as a benchmark reads.
var sampleSize = pipeline.Size{Events: 100_000, Bytes: 64 << 20}

func benchCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [SCRIPT|MODULE|DIR]",
		Short: "Measure a filter's time per event, and its memory",
		Long: `Measure one instance of a filter, in the sandbox, on full batches of the same events over and over.
The events are the lines of --input or of stdin, up to 100,000 or 64 MiB. With none there, they come from
the filter's cases: those that expect no failure and are configured like the first of them.
If the agent would keep state for the filter, each round starts with none, and ends by firing every timer.`,
		Example: `  sluice filter bench mine
  sluice filter bench parse.wasm --input access.log`,
		Args: cli.Args(0, 1),
	}
	settings := addSettings(cmd)
	flags := addInputFlags(cmd)
	file := cmd.Flags().StringP("input", "i", "", "read the lines from this `file`")
	duration := cmd.Flags().Duration("time", time.Second, "how long to measure")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *duration <= 0 {
			return cli.Usagef("--time must be more than 0, such as 2s")
		}
		keys, err := settings.keys()
		if err != nil {
			return err
		}
		module, dir, err := locate(cmd, dirOf(args))
		if err != nil {
			return err
		}
		sample := pipeline.NewBatch()
		host := host(app, ".")
		if err := readSample(sample, flags, *file, cmd.InOrStdin()); err != nil {
			return err
		}
		if sample.Len() == 0 {
			ofCases, err := sampleCases(sample, dir)
			if err != nil {
				return err
			}
			module = harness.Merge(module, ofCases)
			host.Dir = dir
		}
		filter, err := host.Open(cmd.Context(), harness.Merge(module, keys))
		if err != nil {
			return err
		}
		defer filter.Close()
		m, err := measure(cmd.Context(), filter, sample, *duration)
		if err != nil {
			return err
		}
		return m.print(cmd.OutOrStdout())
	}
	return cmd
}

func readSample(sample *pipeline.Batch, flags *inputFlags, file string, stdin io.Reader) error {
	from := stdin
	if file != "" && file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return cli.Usagef("--input: %w", err)
		}
		defer f.Close()
		from = f
	} else if file == "" && isTerminal(stdin) {
		return nil
	}
	in, err := flags.open(from)
	for err == nil && !sample.Full(sampleSize) {
		c := in.next()
		sample.Append(c.Batch, 0, c.Len())
		c.Release()
		err = c.err
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case file != "" && sample.Len() == 0:
		return cli.Usagef("--input %s has no lines", file)
	}
	return nil
}

// sampleCases takes events from the cases in dir, and returns the keys that go with them.
func sampleCases(sample *pipeline.Batch, dir string) (keys harness.Keys, err error) {
	all, err := cases.Load(dir)
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	for _, c := range all {
		if len(c.Failed) > 0 || sample.Len() > 0 && !reflect.DeepEqual(c.Keys, keys) {
			continue
		}
		keys = c.Keys
		for _, e := range c.In {
			if !e.IsAction() && !sample.Full(sampleSize) {
				e.AddTo(sample)
			}
		}
	}
	if sample.Len() == 0 {
		return nil, cli.Usagef("there are no events to measure; give lines with --input or on stdin, or add cases to %s", cases.File)
	}
	return keys, nil
}
