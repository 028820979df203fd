// Package filter holds `sluice filter`: the commands for writing, building and trying a filter.
package filter

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/project"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Command returns `sluice filter`.
func Command(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "filter",
		Short: "Write, build, test and measure a filter",
		Example: `  sluice filter new --lang javascript mine
  sluice filter test mine
  sluice filter run mine < app.log`,
	}
	cmd.AddCommand(
		newCommand(), buildCommand(), runCommand(app), testCommand(app), benchCommand(app),
		shadowCommand(app), releaseCommand(app), fetchCommand(),
	)
	return cmd
}

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new --lang LANGUAGE DIR",
		Short: "Write a filter project, with its SDK and test cases",
		Long: `Write a filter project, with its SDK and test cases. The filter keeps each event, and drops those that
contain DEBUG. DIR may exist, but nothing in it is overwritten.`,
		Example: "  sluice filter new --lang go mine",
		Args:    cli.Args(1, 1),
	}
	choices := strings.Join(project.Names(), ", ")
	name := cmd.Flags().StringP("lang", "l", "", "the filter's `language`: "+choices)
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(project.Names(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *name == "" {
			return cli.Usagef("choose a language with --lang: %s", choices)
		}
		lang, err := project.Named(*name)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		if err := project.New(lang, args[0]); errors.Is(err, fs.ErrExist) {
			return cli.Usagef("%w", err)
		} else if err != nil {
			return err
		}
		cmd.PrintErrf("Wrote the project; its README.md shows the way around. Test it:\n\n  sluice filter test %s\n",
			cli.ShellWord(args[0]))
		return nil
	}
	return cmd
}

func buildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile a project into DIR/" + project.Module,
		Long: `Compile a project into DIR/filter.wasm with its language's own toolchain, or say what to install.
A script needs no build, but this packs one in JavaScript into a module, with its imports and its interpreter.
The module is replaced in one step, so it is safe to build beside a running agent.`,
		Args:              cli.Args(0, 1),
		ValidArgsFunction: completeDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := dirOf(args)
			if _, err := project.Of(dir); err != nil {
				return cli.Usagef("%w", err)
			}
			return build(cmd, dir)
		},
	}
}

func releaseCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release [CONFIG] NAME",
		Short: "Let a running agent's filter go on after it has held its source back",
		Long: `A filter that traps on event after event holds its source back. If the events are to reportKey and not the
module, release it: the waiting batch goes through, and each event that traps goes to on_error.`,
		Example: "  sluice filter release agent.toml parse",
	}
	return app.OnRunning(cmd, 1, 1, func(a admin.Remote, args []string) error {
		if err := a.Release(cmd.Context(), args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "released", cli.Printable(args[0]))
		return err
	})
}

var completeDir = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

func dirOf(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
