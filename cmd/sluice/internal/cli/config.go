package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/pipeline/agent"
)

// Options returns the options for an agent that a command runs.
func (app *App) Options(cmd *cobra.Command) agent.Options {
	return agent.Options{Components: app.Components, Log: app.Log, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout()}
}

// CompleteConfig completes the name of a config file.
func CompleteConfig(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"toml"}, cobra.ShellCompDirectiveFilterFileExt
}

// OnAgent makes cmd a command that works on an agent, running or not, with from least to most arguments of its own.
// The agent's config is named by --config, or by a first argument that ends in .toml.
func (app *App) OnAgent(cmd *cobra.Command, least, most int, run func(a *agent.Agent, args []string) error) *cobra.Command {
	file := cmd.Flags().StringP("config", "c", "agent.toml", "the agent's config `file`; it may also be the first argument")
	_ = cmd.RegisterFlagCompletionFunc("config", CompleteConfig) // fails only for an unknown flag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && strings.HasSuffix(strings.ToLower(args[0]), ".toml") {
			*file, args = args[0], args[1:]
		}
		if err := Args(least, most)(cmd, args); err != nil {
			return err
		}
		options := app.Options(cmd)
		options.ReadOnly = true
		a, err := agent.Load(*file, options)
		if err != nil {
			return err
		}
		return run(a, args)
	}
	return cmd
}
