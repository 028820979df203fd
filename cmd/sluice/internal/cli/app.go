// Package cli holds what the commands share: exit codes, signals, logs, and safe output to a terminal.
// Data goes to stdout, and logs and progress to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// App is the program, as its commands see it.
type App struct {
	Components []pipeline.Definition
	Reporters  []func() agent.Reporter
	// Log is ready once a command runs.
	Log *slog.Logger
}

// UsageError is a bad call. Like a bad config, it makes the exit code 2.
type UsageError struct{ error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Execute runs the command that the arguments name, and returns the exit code.
// The first interrupt ends the command's context, and a later one ends the process.
func (app *App) Execute(root *cobra.Command, commands ...*cobra.Command) int {
	abortOnCrash()
	paceCollector(pace{})
	root.AddCommand(append(commands, versionCommand())...)
	// Setting any of cobra's templates would link in text/template, and with it every method of every type.
	root.Version = strings.TrimPrefix(version(), "sluice ")
	root.SilenceErrors = true
	root.SilenceUsage = true
	refuseUnknownSubcommands(root)

	started := false // cobra's own errors, which come before, are all bad calls
	logs := addLogFlags(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		app.Log, err = logs.logger(cmd.ErrOrStderr())
		started = err == nil
		return err
	}

	ctx, cancel := context.WithCancel(untilInterrupted())
	defer cancel()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}

	message := PrintableLines(strings.TrimSpace(err.Error()))
	_, badConfig := errors.AsType[*admin.ConfigError](err)
	_, badCall := errors.AsType[UsageError](err)
	switch {
	case badConfig:
		root.PrintErrln(message)
	case badCall || !started:
		root.PrintErrf("sluice: %s\nRun `%s --help` for usage.\n", message, cmd.CommandPath())
	default:
		root.PrintErrln("sluice:", message)
		return 1
	}
	return 2
}

// refuseUnknownSubcommands makes `sluice dlq lsit` an error: cobra would print help, and succeed.
func refuseUnknownSubcommands(root *cobra.Command) {
	for _, group := range root.Commands() {
		if !group.HasSubCommands() {
			continue
		}
		group.SuggestionsMinimumDistance = 2
		group.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
				return Usagef("unknown command %q; did you mean %q?", args[0], meant[0])
			}
			return Usagef("unknown command %q", args[0])
		}
	}
}

// Args checks that a command has the arguments that its Use line names.
func Args(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return Usagef("expected: %s", cmd.UseLine())
		}
		return nil
	}
}

// Pairs reads the values of a repeated flag of the form name=value, as a config's table would hold them.
func Pairs(flag string, values []string) (map[string]any, error) {
	table := map[string]any{}
	for _, pair := range values {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, Usagef("%s takes name=value, not %q", flag, pair)
		}
		table[name] = value
	}
	return table, nil
}
