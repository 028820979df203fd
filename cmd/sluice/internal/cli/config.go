package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// Options returns the options for an agent that a command runs.
func (app *App) Options(cmd *cobra.Command) agent.Options {
	return agent.Options{
		Components: app.Components,
		Reporters:  app.Reporters,
		Log:        app.Log,
		Stdin:      cmd.InOrStdin(),
		Stdout:     cmd.OutOrStdout(),
	}
}

// CompleteConfig completes the name of a config file.
func CompleteConfig(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"toml"}, cobra.ShellCompDirectiveFilterFileExt
}

// OnAgent makes cmd a command that works on an agent, running or not, with from least to most arguments of its own.
// It needs none of the config's secrets. The agent's config is named by --config, or by a first argument that ends in .toml.
func (app *App) OnAgent(cmd *cobra.Command, least, most int, run func(a *admin.Agent, args []string) error) *cobra.Command {
	return withConfig(cmd, "the agent's config `file`", least, most, func(file string, args []string) error {
		a, err := admin.LoadStorage(file, app.Options(cmd))
		if err != nil {
			return err
		}
		return run(a, args)
	})
}

// OnRunning is like [App.OnAgent], for a command that needs the agent running. Its data directory can stand for the config.
func (app *App) OnRunning(cmd *cobra.Command, least, most int, run func(r admin.Remote, args []string) error) *cobra.Command {
	return withConfig(cmd, "the agent's config `file` or data directory", least, most, func(file string, args []string) error {
		remote, err := admin.Locate(file)
		if err == nil {
			err = run(remote, args)
		}
		if errors.Is(err, admin.ErrNotRunning) {
			return fmt.Errorf("no agent is running in %s; start it with `sluice run`", remote.DataDir)
		}
		return err
	})
}

func withConfig(cmd *cobra.Command, usage string, least, most int, run func(file string, args []string) error) *cobra.Command {
	file := cmd.Flags().StringP("config", "c", "agent.toml", usage+"; it may also be the first argument")
	_ = cmd.RegisterFlagCompletionFunc("config", CompleteConfig) // fails only for an unknown flag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if startsWithConfig(args, most) {
			*file = args[0]
			args = args[1:]
		}
		if err := Args(least, most)(cmd, args); err != nil {
			return err
		}
		return run(*file, args)
	}
	return cmd
}

// startsWithConfig reports whether the first argument names the config. It does if it ends in .toml, or if it
// is an existing path and the command has one argument too many.
func startsWithConfig(args []string, most int) bool {
	if len(args) == 0 {
		return false
	}
	if strings.HasSuffix(strings.ToLower(args[0]), ".toml") {
		return true
	}
	_, err := os.Stat(args[0])
	return err == nil && len(args) == most+1
}
