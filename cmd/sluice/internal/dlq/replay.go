package dlq

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/runtime"
)

func replayCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [CONFIG] [ID...]",
		Short: "Send dead letters in again where they failed",
		Long: `Send dead letters in again at the stage where they failed, and delete each once its event is safe.
A running agent does this itself. Otherwise the agent runs here meanwhile, without its sources.
The exit code is 1 if any of them is still a dead letter.`,
		Example: `  sluice dlq replay agent.toml
  sluice dlq replay agent.toml --component search --filter repair.wasm --param field=price`,
	}
	module := cmd.Flags().String("filter", "", "pass each event through this Wasm `module` first")
	params := cmd.Flags().StringArray("param", nil, "a param of that filter, as `name=value`; may be repeated")
	return onLetters(app, cmd, func(a *agent.Agent, which agent.DeadLetterQuery) (err error) {
		request := agent.Replay{Which: which}
		if *module != "" {
			request.RepairType = runtime.Interceptor.Type
			request.RepairKeys, err = repairKeys(*module, *params)
		} else if len(*params) > 0 {
			err = cli.Usagef("--param needs --filter")
		}
		if err != nil {
			return err
		}

		result, err := a.Replay(cmd.Context(), request)
		if err == nil || result != (agent.Replayed{}) {
			fmt.Fprintln(cmd.OutOrStdout(), describe(result))
		}
		if left := result.FailedAgain + result.Unrepaired + result.Stranded; err == nil && left > 0 {
			return fmt.Errorf("%s did not pass; `sluice dlq list` shows why", letters(left))
		}
		return err
	})
}

func repairKeys(module string, pairs []string) (map[string]any, error) {
	params, err := cli.Pairs("--param", pairs)
	if err != nil {
		return nil, err
	}
	module, err = filepath.Abs(module) // the agent has a working directory of its own
	return map[string]any{"module": module, "params": params}, err
}

func describe(r agent.Replayed) string {
	parts := []string{"replayed " + letters(r.Sent)}
	note := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	note(r.FailedAgain, "failed again")
	note(r.Dropped, "dropped by the repair filter")
	note(r.Unrepaired, "failed by the repair filter, and kept")
	note(r.Stranded, "kept, since the config no longer has their stage")
	return strings.Join(parts, "; ")
}
