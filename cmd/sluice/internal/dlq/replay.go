package dlq

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/runtime"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

func replayCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [CONFIG] [ID...]",
		Short: "Send dead letters in again where they failed",
		Long: `Send dead letters in again at the stage where they failed, and delete each once its event is safe.
A running agent does this itself. Otherwise the agent runs here meanwhile, without its sources.
It reports its progress each second, and an interrupt ends it. The exit code is 1 if any of them is still a dead letter.`,
		Example: `  sluice dlq replay agent.toml
  sluice dlq replay agent.toml --component search --filter repair.wasm --param field=price
  sluice dlq replay agent.toml --component old_parse --to parse`,
	}
	module := cmd.Flags().String("filter", "", "pass each event through this script or Wasm `module` first")
	params := cmd.Flags().StringArray("param", nil, "a param of that filter, as `name=value`; may be repeated")
	var request admin.Replay
	cmd.Flags().StringVar(&request.To, "to", "", "send them in at this `stage`: a source, filter, channel or sink")
	cmd.Flags().StringVar(&request.ToSource, "to-source", "", "send them through the filters and channels of this `source`")
	cmd.Flags().StringSliceVar(&request.Routes, "route", nil,
		"use this `channel` in place of those that earlier filters chose; may be repeated")
	cmd.Flags().BoolVar(&request.Cut, "cut", false,
		"also send those that hold only a part of their event, with the header dead_letter.cut")
	return onLetters(app, cmd, func(a *admin.Agent, which admin.DeadLetterQuery) (err error) {
		request.Which = which
		request.Progress = func(done admin.Replayed) { cmd.PrintErrln("so far:", describe(done)) }
		if *module != "" {
			request.RepairType, request.RepairKeys, err = repairFilter(*module, *params)
		} else if len(*params) > 0 {
			err = cli.Usagef("--param needs --filter")
		}
		if err != nil {
			return err
		}

		if err := becomeOwner(cmd.Context(), a); err != nil {
			return err
		}

		result, err := a.Replay(cmd.Context(), request)
		if err == nil || result != (admin.Replayed{}) {
			fmt.Fprintln(cmd.OutOrStdout(), describe(result))
		}
		if err != nil && cmd.Context().Err() != nil {
			return errors.New("the replay was interrupted; the letters that it had not sent stay")
		}
		if left := result.FailedAgain + result.Unrepaired + result.Stranded + result.Cut; err == nil && left > 0 {
			return fmt.Errorf("%s did not pass; `sluice dlq list` shows why", letters(left))
		}
		return err
	})
}

// repairFilter returns the type and the keys of the filter in a file.
func repairFilter(file string, pairs []string) (filterType string, keys map[string]any, err error) {
	params, err := cli.Pairs("--param", pairs)
	if err != nil {
		return "", nil, err
	}
	file, err = filepath.Abs(file) // the agent has a working directory of its own
	if interpreter.ForFile(file) != nil {
		return runtime.ScriptInterceptor.Type, map[string]any{"file": file, "params": params}, err
	}
	return runtime.Interceptor.Type, map[string]any{"module": file, "params": params}, err
}

func describe(r admin.Replayed) string {
	parts := []string{"replayed " + letters(r.Sent)}
	note := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	note(r.FailedAgain, "failed again")
	note(r.Dropped, "dropped by the repair filter")
	note(r.Unrepaired, "failed by the repair filter, and kept")
	note(r.Stranded, "kept, since the config no longer has their stage, source or channel "+
		"(name another with --to, --to-source or --route)")
	note(r.Cut, "kept, since they hold only a part of their event (--cut sends that part)")
	note(r.Busy, "passed over, since another replay or a purge has them in hand")
	return strings.Join(parts, "; ")
}
