// Package configtest holds `sluice test`, which runs cases against a whole config.
package configtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

// Command returns `sluice test`.
func Command(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test CONFIG [CASES...]",
		Short: "Check what a config makes of sample events, with no server and no secret",
		Long: `Run the cases in cases.toml and cases/*.toml beside the config, or in the files that are named. A case gives
a source events, and says what the sinks would write, and what is dropped or becomes a dead letter.
It opens no source, channel or destination. A diff marks what was expected with -, and what came instead with +.
The exit code is 1 if a case fails or there are none, and 2 if the config or a case file is wrong.

  [[case]]
  name = "drops health checks"
  source = "nginx"
  in = ['{"path":"/health"}', '{"path":"/cart","status":200}', "not JSON"]
  out.search = [{ index = "web-2026.01.01", fields = { status = 200 } }]
  dropped = { health = 1 }
  failed = [{ by = "parse" }]`,
		Example: `  sluice test agent.toml
  sluice test agent.toml --case health --explain
  sluice test agent.toml inputs.toml --record > cases/recorded.toml`,
		Args:              cli.Args(1, 10_000),
		ValidArgsFunction: cli.CompleteConfig,
	}
	only := cmd.Flags().String("case", "", "run only the cases whose name contains this `text`")
	explain := cmd.Flags().Bool("explain", false, "show each event after each step")
	record := cmd.Flags().Bool("record", false, "check nothing, and print the cases with their present results")
	cmd.MarkFlagsMutuallyExclusive("explain", "record")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		tempDir, err := os.MkdirTemp("", "sluice-test-")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(tempDir)) }()
		defer interpreter.FetchOnDemand(cmd.Context(), cmd.ErrOrStderr())()
		r := &runner{file: args[0], options: app.Options(cmd), tempDir: tempDir, explain: *explain}
		chosen, err := chooseCases(args[0], args[1:], *only)
		if err != nil {
			return err
		}
		if *record {
			return recordAll(cmd, r, chosen)
		}
		return checkAll(cmd, r, chosen)
	}
	return cmd
}

func chooseCases(config string, files []string, only string) (chosen []cases.ConfigCase, err error) {
	if info, err := os.Stat(config); err != nil {
		return nil, cli.Usagef("%w; name an agent's config", err)
	} else if info.IsDir() {
		return nil, cli.Usagef("%s is a folder; name an agent's config, or test a filter with `sluice filter test`", config)
	}
	place := strings.Join(files, " or ")
	if len(files) == 0 {
		place = filepath.Join(filepath.Dir(config), cases.File)
		if files, err = cases.Files(filepath.Dir(config)); err != nil {
			return nil, err
		}
	}
	all, err := cases.LoadConfigCases(files)
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there are no cases; add a [[case]] to %s, as `sluice test --help` shows", place)
	}
	chosen = slices.DeleteFunc(all, func(c cases.ConfigCase) bool { return !cases.Chosen(c.Name, only) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no case has %q in its name", only)
	}
	return chosen, nil
}

func checkAll(cmd *cobra.Command, r *runner, all []cases.ConfigCase) error {
	report := cases.Report{Out: cmd.OutOrStdout()}
	for _, c := range all {
		got, err := r.run(cmd.Context(), c)
		if err != nil {
			return err
		}
		report.Add(c.Name, c.Place, c.Compare(got))
		report.Detail(got.Explain())
	}
	return report.End()
}

func recordAll(cmd *cobra.Command, r *runner, all []cases.ConfigCase) error {
	if err := cases.WriteTop(cmd.OutOrStdout(), nil); err != nil {
		return err
	}
	for _, c := range all {
		got, err := r.run(cmd.Context(), c)
		if err != nil {
			return err
		}
		if got.Stuck != nil {
			return fmt.Errorf("%s: %w", c.Place, got.Stuck)
		}
		if err := c.Record(cmd.OutOrStdout(), got); err != nil {
			return err
		}
	}
	return nil
}
