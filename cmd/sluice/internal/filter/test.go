package filter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

func testCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [DIR|SCRIPT]",
		Short: "Check a filter against the cases kept beside it",
		Long: `Check a filter against the cases in DIR/cases.toml and DIR/cases/*.toml, after building it if its module
is stale. A diff marks what was expected with -, and what came instead with +.
A filter also fails if it keeps state in its memory without declaring it.
The exit code is 1 if a case fails or there are none, and 2 if a case file is wrong.

  [[case]]
  name = "drops debug lines"
  params = { level = "info" }
  in = ["DEBUG x", { body = "INFO y", headers = { host = "a" } }, "", { tick = true }]
  out = [{ body = "INFO y", headers = { host = "a" }, routes = ["all"] }]
  failed = ["empty body"]`,
		Args:              cli.Args(0, 1),
		ValidArgsFunction: completeDir,
	}
	settings := addSettings(cmd)
	only := cmd.Flags().String("case", "", "check only the cases whose name contains this `text`")
	config := cmd.Flags().String("config", "", "check an interceptor of this config `file`, such as a Java class, against the cases in DIR")
	name := cmd.Flags().String("interceptor", "", "the `name` of that interceptor, if the config has several")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		keys, err := settings.keys()
		if err != nil {
			return err
		}
		chosen, err := chooseCases(casesDir(dirOf(args)), *only)
		if err != nil {
			return err
		}
		host, module, err := subject(app, cmd, dirOf(args), *config, *name)
		if err != nil {
			return err
		}
		for i := range chosen {
			chosen[i].Keys = harness.Merge(module, chosen[i].Keys, keys)
		}
		return check(cmd, host, chosen)
	}
	return cmd
}

// subject returns the host and the keys of the filter to test: the one at path, or else an interceptor of a config.
func subject(app *cli.App, cmd *cobra.Command, path, config, name string) (harness.Host, harness.Keys, error) {
	if config == "" && name != "" {
		return harness.Host{}, nil, cli.Usagef("--interceptor needs --config")
	}
	if config == "" {
		keys, dir, err := locate(cmd, path)
		return host(app, dir), keys, err
	}
	d, err := admin.DescribeInterceptor(config, name, app.Options(cmd))
	if err != nil {
		return harness.Host{}, nil, err
	}
	keys, err := harness.KeysOf(d)
	return hostOf(app, d), keys, err
}

// casesDir returns the folder that holds the cases of a project, a script or a module.
func casesDir(path string) string {
	if found, err := os.Stat(path); err == nil && !found.IsDir() {
		return filepath.Dir(path)
	}
	return path
}

func chooseCases(dir, only string) (chosen []cases.Case, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, cli.Usagef("%w; name a filter's folder", err)
	}
	all, err := cases.Load(dir)
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there are no cases; add a [[case]] to %s, as `sluice filter test --help` shows",
			filepath.Join(dir, cases.File))
	}
	for _, c := range all {
		if cases.Chosen(c.Name, only) {
			chosen = append(chosen, c)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no case has %q in its name", only)
	}
	return chosen, nil
}

func check(cmd *cobra.Command, host harness.Host, all []cases.Case) error {
	report := cases.Report{Out: cmd.OutOrStdout()}
	for _, c := range all {
		differences, err := c.Check(cmd.Context(), host)
		if err != nil {
			return err
		}
		report.Add(c.Name, c.Place, differences)
	}
	if err := report.UndeclaredState(cmd.Context(), host, all); err != nil {
		return err
	}
	return report.End()
}

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

// indent makes a filter's text safe to print, and keeps its later lines from passing for the command's own.
func indent(text, margin string) string {
	return strings.ReplaceAll(cli.PrintableLines(strings.TrimRight(text, "\n")), "\n", "\n"+margin)
}
