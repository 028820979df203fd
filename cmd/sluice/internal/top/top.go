// Package top holds the command top.
package top

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

const (
	interval      = time.Second
	answerTimeout = 5 * time.Second
)

// Command returns `sluice top`.
func Command(app *cli.App) *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "top [CONFIG]",
		Short: "Watch a running agent's rates, fill, lag and errors",
		Long: `Show a running agent as a live table, under what is wrong and why. The arrow keys scroll, and q quits.
With --once, or when stdout is not a terminal, it measures for one second and prints one plain table.`,
		Example: `  sluice top agent.toml
  sluice top agent.toml --once`,
		ValidArgsFunction: cli.CompleteConfig,
	}
	cmd.Flags().BoolVar(&once, "once", false, "print one plain table and exit")
	return app.OnRunning(cmd, 0, 0, func(remote admin.Remote, _ []string) error {
		var watcher live.Watcher
		fetch := func(ctx context.Context) (live.View, error) {
			ctx, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			status, err := remote.Status(ctx)
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("the agent gave no answer in %s", answerTimeout)
			}
			if err != nil {
				return live.View{}, err
			}
			return watcher.See(status), nil
		}

		ctx := cmd.Context()
		if _, err := fetch(ctx); err != nil { // a rate takes two samples
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		view, err := fetch(ctx)
		if err != nil {
			return err
		}
		if out, ok := cmd.OutOrStdout().(*os.File); ok && !once && term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
			return watch(ctx, out, view, fetch)
		}
		for _, l := range render(view, math.MaxInt) {
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), l.text); err != nil {
				return err
			}
		}
		return nil
	})
}
