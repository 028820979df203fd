// Package run holds the commands run, check, reload and schema.
package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// Command returns `sluice run`.
func Command(app *cli.App) *cobra.Command {
	var drain, closeWindows, noReload, strict bool
	cmd := &cobra.Command{
		Use:   "run CONFIG",
		Short: "Run an agent",
		Long: `Run an agent until it is interrupted. It then stops its sources, keeps delivering until
shutdown_timeout, and prints on stderr what became of every event.

It reloads when the config or a module changes, and on SIGHUP.`,
		Example: `  sluice run agent.toml
  sluice run agent.toml --drain
  zcat old.log.gz | sluice run from-stdin.toml --drain`,
		Args:              cli.Args(1, 1),
		ValidArgsFunction: cli.CompleteConfig,
		RunE: func(cmd *cobra.Command, args []string) error {
			if closeWindows && !drain {
				return cli.Usagef("--close-windows needs --drain, because a stop leaves windows open for the next run")
			}
			OutliveHangUps()
			options := app.Options(cmd)
			options.Drain = drain
			options.CloseWindows = closeWindows
			options.Watch = !noReload
			a, err := agent.Load(args[0], options)
			if err != nil {
				return loadFailure(err)
			}
			if err := Serve(app, cmd, a); err != nil {
				return err
			}
			if !drain && !strict {
				return nil
			}
			return deadLetterFailure(a.Status().Total, strict)
		},
	}
	cmd.Flags().BoolVar(&drain, "drain", false, "deliver what the files, topics or stdin hold now, then exit")
	cmd.Flags().BoolVar(&closeWindows, "close-windows", false, "at the end of --drain, fire the filters' timers, so that open windows come out")
	cmd.Flags().BoolVar(&strict, "fail-on-dead-letters", false, "exit with 1 if any event became a dead letter")
	cmd.Flags().BoolVar(&noReload, "no-reload", false, "do not watch the config and modules for changes; SIGHUP still reloads")
	return cmd
}

// deadLetterFailure returns an error for a run that delivered nothing but dead letters or, if strict, made any.
func deadLetterFailure(total status.Account, strict bool) error {
	if total.DeadLettered == 0 || !strict && total.Out > 0 {
		return nil
	}
	return fmt.Errorf("the run made %s and delivered %s; `sluice dlq list` shows why",
		english.Plural(int(total.DeadLettered), "dead letter", ""), english.Plural(int(total.Out), "event", ""))
}

// OutliveHangUps keeps SIGHUP from ending the process before [Serve]: loading a config can take seconds. It also
// turns the loss of the reader of stdout or stderr from SIGPIPE into a failed write. Ignoring the signals would not
// do, as the programs of exec sources would inherit that.
func OutliveHangUps() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }

// loadFailure returns the error with which to end when an agent cannot be loaded. If all that is wrong is that files
// which the config names cannot be read yet, that is no bad config: the exit code is 1, and a supervisor tries again.
func loadFailure(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return errors.New(err.Error())
	}
	return err
}

// Serve runs an agent until the command is interrupted, reloads it on SIGHUP, and ends with its account.
func Serve(app *cli.App, cmd *cobra.Command, a *agent.Agent) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			_, _ = a.Reload(cmd.Context()) // it logs
		}
	}()
	go trimWhenIdle(cmd.Context(), a.Status)
	start := time.Now()
	stopProgress := showProgress(cmd, app.Log, a.Status)
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	go stopWhenOutputCloses(ctx, a.Status, stop)
	err := a.Run(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, errOutputClosed) {
		err = errors.Join(cause, err)
	}
	stopProgress()
	if final := a.Status(); len(final.Components) > 0 {
		app.Report(cmd, final, time.Since(start))
	}
	return err
}
