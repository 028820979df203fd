// Package tap holds `sluice tap`, which prints sampled events of a running agent.
package tap

import (
	"bufio"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// A printer writes the nth event, counting from 1. The writer keeps errors for its flush.
type printer func(out io.Writer, n int, e admin.Effect)

var errEnough = errors.New("enough events")

// Command returns `sluice tap`.
func Command(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tap [CONFIG] COMPONENT",
		Short: "Show sampled events at a component of a running agent",
		Long: `Show sampled events at a source, channel or sink, or before and after an interceptor or selector.
The agent never waits for a tap: what is over the rate, or not read in time, is passed over.
Where two components share a name, put the kind first, as in sink/archive.`,
		Example: `  sluice tap agent.toml parse
  sluice tap agent.toml archive --json --events 100 | jq .body
  sluice tap agent.toml parse --cases --events 20 > mine/cases/live.toml`,
	}
	rate := cmd.Flags().Int("rate", 10, "the most events a second")
	limit := cmd.Flags().IntP("events", "n", 0, "stop after this many; by default, when interrupted")
	asJSON := cmd.Flags().Bool("json", false, "print each event as a line of JSON")
	asCases := cmd.Flags().Bool("cases", false, "print a file of cases for sluice filter test or, at a source, for sluice test")
	cmd.MarkFlagsMutuallyExclusive("json", "cases")

	return app.OnRunning(cmd, 1, 1, func(remote admin.Remote, args []string) error {
		if *rate < 1 || *rate > admin.MaxTapRate || *limit < 0 {
			return cli.Usagef("--rate is from 1 to %d, and --events is not negative", admin.MaxTapRate)
		}
		component, err := remote.Describe(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		var show printer
		switch {
		case *asCases:
			show, err = startCases(out, cmd.ErrOrStderr(), component)
		case *asJSON:
			show = jsonPrinter(isStep(component))
		default:
			show = textPrinter(isStep(component))
		}
		if err != nil {
			return err
		}

		n := 0
		err = remote.Tap(cmd.Context(), args[0], *rate, func(s admin.Sample) error {
			if len(s.Effects) == 0 {
				cmd.PrintErrf("Tapping %s %s, up to %d events a second.\n", component.Kind, cli.Printable(component.Name), *rate)
			}
			for _, e := range s.Effects {
				n++
				show(out, n, e)
				if n == *limit {
					return errEnough
				}
			}
			return out.Flush()
		})
		if errors.Is(err, errEnough) || cmd.Context().Err() != nil {
			return out.Flush()
		}
		return err
	})
}

func isStep(d admin.Description) bool {
	return d.Kind == pipeline.KindInterceptor || d.Kind == pipeline.KindSelector
}
