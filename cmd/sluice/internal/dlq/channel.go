package dlq

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// ChannelCommand returns `sluice channel`.
func ChannelCommand(app *cli.App) *cobra.Command {
	inspect := &cobra.Command{
		Use:   "inspect [CONFIG] NAME",
		Short: "Read and verify what a channel holds on disk, without changing it",
		Example: `  sluice channel inspect agent.toml queue
  sluice channel inspect agent.toml queue --events | head`,
	}
	events := inspect.Flags().Bool("events", false, "print the events as lines of JSON, and the summary on stderr")
	app.OnAgent(inspect, 1, 1, func(a *admin.Agent, args []string) error {
		out := bufio.NewWriter(inspect.OutOrStdout())
		summary := inspect.OutOrStdout()
		visit := func(pipeline.Event) error { return inspect.Context().Err() }
		if *events {
			encoder := cli.JSONLines(out)
			summary = inspect.ErrOrStderr()
			visit = func(e pipeline.Event) error {
				return errors.Join(encoder.Encode(cli.EventOf(admin.SnapshotOf(e))), inspect.Context().Err())
			}
		}
		found, err := a.Inspect(args[0], visit)
		if err = errors.Join(err, out.Flush()); err != nil {
			return err
		}
		return printInspection(summary, found)
	})
	channel := &cobra.Command{Use: "channel", Short: "Look into a channel", Example: "  sluice channel inspect agent.toml queue"}
	channel.AddCommand(inspect)
	return channel
}

func printInspection(to io.Writer, found admin.Inspection) error {
	out := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "events\t%d\nbytes\t%s\nunreadable\t%d\n", found.Events, humanize.IBytes(uint64(found.Bytes)), found.Unreadable)
	if found.Events > 0 {
		fmt.Fprintf(out, "oldest\t%s\nnewest\t%s\n", found.Oldest.UTC().Format(time.RFC3339), found.Newest.UTC().Format(time.RFC3339))
	}
	for _, b := range found.Bookmarks {
		if b.Suspect {
			b.Key += " (suspect after damage)"
		}
		fmt.Fprintf(out, "bookmark\t%s\n", cli.Printable(b.Key))
	}
	return out.Flush()
}
