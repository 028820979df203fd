package filter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/shadow"
	"github.com/sluice-stream/sluice/connectors/java"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

const (
	shadowRate = 2000 // events a second
	costTime   = 300 * time.Millisecond
)

// shadowRun is one run of `sluice filter shadow`.
type shadowRun struct {
	app       *cli.App
	cmd       *cobra.Command
	events    int
	duration  time.Duration
	live      admin.Description
	candidate shadow.Candidate
	tally     shadow.Tally
	sample    *pipeline.Batch // for measuring the cost
}

func shadowCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shadow [CONFIG] NAME SCRIPT|MODULE|DIR",
		Short: "Compare a candidate with a running agent's filter, on real traffic",
		Long: `Run a candidate on a sample of the events that enter a live interceptor or selector, and report where the two
differ and what each costs. The candidate runs in this process, with the live filter's keys and then these flags;
the agent never waits for it, and nothing that it does reaches the agent. Interrupt it to get the report early.`,
		Example: `  sluice filter shadow agent.toml parse new.wasm
  sluice filter shadow agent.toml parse mine --param drop_path=/ping --for 5m`,
	}
	r := &shadowRun{app: app, cmd: cmd}
	settings := addSettings(cmd)
	cmd.Flags().IntVarP(&r.events, "events", "n", 10_000, "stop after this many")
	cmd.Flags().DurationVar(&r.duration, "for", 30*time.Second, "stop after this long")
	cmd.Flags().IntVar(&r.tally.Examples, "examples", 3, "how many to show of each kind of difference")
	return app.OnRunning(cmd, 2, 2, func(remote admin.Remote, args []string) error {
		if r.events < 1 || r.duration <= 0 || r.tally.Examples < 0 || r.tally.Examples > 1000 {
			return cli.Usagef("--events and --for must be more than 0, and --examples from 0 to 1000")
		}
		flags, err := settings.keys()
		if err != nil {
			return err
		}
		module, _, err := locate(cmd, args[1])
		if err != nil {
			return err
		}
		if err := r.prepare(remote, args[0], harness.Merge(module, flags)); err != nil {
			return err
		}
		defer r.candidate.Close()
		err = r.watch(remote, args[0])
		if r.tally.Events > 0 {
			r.report()
		} else if err == nil {
			err = fmt.Errorf("no event entered %s %q; try a longer --for", r.live.Kind, r.live.Name)
		}
		return err
	})
}

func (r *shadowRun) prepare(remote admin.Remote, name string, own harness.Keys) (err error) {
	ctx := r.cmd.Context()
	if r.live, err = remote.Describe(ctx, name); err != nil {
		return err
	}
	if r.live.Kind != pipeline.KindInterceptor && r.live.Kind != pipeline.KindSelector {
		return cli.Usagef("%q is a %s; name an interceptor or selector", r.live.Name, r.live.Kind)
	}
	keys, err := harness.WasmKeys(r.live)
	if err != nil {
		return err
	}
	r.tally.ReplacedIsKept = r.liveIsJava()
	status, err := remote.Status(ctx)
	if err != nil {
		return err
	}
	r.candidate = shadow.Candidate{Host: host(r.app, r.live.ConfigDir), Keys: harness.Merge(keys, own), Channels: map[string][]string{}}
	for _, c := range status.Components {
		if c.Kind == pipeline.KindSource {
			r.candidate.Channels[c.Name] = c.Channels
		}
	}
	filter, err := r.candidate.Host.Open(ctx, r.candidate.Keys) // to refuse a broken one before any event comes
	if err != nil {
		return err
	}
	return filter.Close()
}

func (r *shadowRun) watch(remote admin.Remote, name string) error {
	ctx, stop := context.WithTimeout(r.cmd.Context(), r.duration)
	defer stop()
	r.sample = pipeline.NewBatch()
	err := remote.Tap(ctx, name, shadowRate, func(s admin.Sample) error {
		if len(s.Effects) == 0 {
			r.cmd.PrintErrf("Shadowing %s %s, for %s events or %s.\n",
				r.live.Kind, cli.Printable(r.live.Name), humanize.Comma(int64(r.events)), r.duration)
			return nil
		}
		s.Effects = s.Effects[:min(len(s.Effects), r.events-r.tally.Events)]
		effects, err := r.candidate.Try(ctx, s)
		if err != nil {
			return fmt.Errorf("the candidate cannot go on: %w", err)
		}
		for i, effect := range effects {
			r.tally.Add(s.Effects[i], effect)
			if !r.sample.Full(sampleSize) {
				shadow.AddTo(r.sample, effect.In)
			}
		}
		if r.tally.Events == r.events {
			stop()
		}
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (r *shadowRun) report() {
	out := r.cmd.OutOrStdout()
	r.tally.Print(out)
	if r.live.Stateful {
		fmt.Fprintln(out, "The live filter keeps state. The candidate started with none, and saw only the sample and no ticks.")
	}

	if r.liveIsJava() && r.tally.Different > 0 {
		fmt.Fprintln(out, `If the Java class makes new events, they may be shown with the wrong input; set method = "each" on it to be sure.`)
	}

	live := hostOf(r.app, r.live)
	fmt.Fprintln(out, "\nCost of one instance on those events:")
	if r.liveIsJava() {
		fmt.Fprintln(out, "  live       not measured, because a Java class could change things outside the agent")
	} else if keys, err := harness.KeysOf(r.live); err == nil && live.Definition.New != nil {
		fmt.Fprintln(out, "  live      ", r.cost(live, keys))
	}
	fmt.Fprintln(out, "  candidate ", r.cost(r.candidate.Host, r.candidate.Keys))
}

func (r *shadowRun) liveIsJava() bool { return r.live.Type == java.Interceptor.Type }

// cost measures here, for both filters alike, since the agent's own figure depends on its load and its batches.
func (r *shadowRun) cost(host harness.Host, keys harness.Keys) string {
	ctx := context.WithoutCancel(r.cmd.Context())
	filter, err := host.Open(ctx, keys)
	var m measurement
	if err == nil {
		m, err = measure(ctx, filter, r.sample, costTime)
		err = errors.Join(err, filter.Close())
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return "not measured: " + cli.Printable(cause)
	}
	return fmt.Sprintf("%s ns/event, %s", humanize.Comma(m.elapsed.Nanoseconds()/m.in), humanize.IBytes(uint64(m.memory)))
}
