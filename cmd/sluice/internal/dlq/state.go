package dlq

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// maxShown bounds the entries that one command prints for each state.
const maxShown = 1_000_000

// StateCommand returns `sluice state`.
func StateCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "List, show or clear the state that the agent keeps for filters",
		Long: `These commands work while the agent runs or is stopped. Behind a Kafka source they need it running, and
reach the partitions that it is reading.`,
		Example: `  sluice state list agent.toml
  sluice state show agent.toml once --key order-17`,
	}
	cmd.AddCommand(stateListCommand(app), stateShowCommand(app), stateClearCommand(app))
	return cmd
}

// onStates makes cmd a command on the states that its flags and its argument, which is a filter, choose.
func onStates(app *cli.App, cmd *cobra.Command, request *admin.StateRequest, filters int, report func([]admin.State) error) *cobra.Command {
	cmd.Flags().StringVar(&request.Source, "source", "", "only in the `source` of this name")
	return app.OnAgent(cmd, filters, filters, func(a *admin.Agent, args []string) error {
		if filters > 0 {
			request.Filter = args[0]
		}
		if err := becomeOwner(cmd.Context(), a); err != nil {
			return err
		}
		states, err := a.States(cmd.Context(), *request)
		if err != nil {
			return err
		}
		if err := report(states.Found); err != nil || states.Elsewhere == nil {
			return err
		}
		return fmt.Errorf("the state of source %s is in Kafka; start the agent, and run this again", strings.Join(states.Elsewhere, ", "))
	})
}

func keyFlag(cmd *cobra.Command, request *admin.StateRequest) {
	cmd.Flags().Func("key", "only the keys that contain this `text` as whole words", func(text string) error {
		if text == "" {
			return errors.New("it is empty")
		}
		request.Key = []byte(text)
		return nil
	})
}

func stateListCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [CONFIG]",
		Short:   "Print the size of each filter's state",
		Example: "  sluice state list agent.toml",
	}
	return onStates(app, cmd, new(admin.StateRequest), 0, func(states []admin.State) error {
		rows := [][]string{{"filter", "source", "watermark", "keys", "timers", "size"}}
		for _, s := range states {
			if !s.Unused || s.Damaged || s.Bytes > 0 {
				rows = append(rows, stateRow(s))
			}
		}
		if len(rows) == 1 {
			cmd.PrintErrln("no filter has state")
			return nil
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(cli.Table(rows, 3), "\n"))
		return err
	})
}

func stateRow(s admin.State) []string {
	filter := s.Filter
	switch {
	case s.Damaged:
		filter += " (damaged)"
	case s.Unused:
		filter += " (unused)"
	}
	watermark := "-"
	if s.Watermark != nil {
		watermark = timeText(s.Watermark)
	}
	source := strings.TrimSpace(s.Source + " " + s.Partition)
	return []string{
		cli.Printable(filter), cli.Printable(source), watermark,
		humanize.Comma(s.Keys), humanize.Comma(s.Timers), humanize.IBytes(uint64(s.Bytes)),
	}
}

func timeText(millis *int64) string {
	if millis == nil {
		return ""
	}
	return time.UnixMilli(*millis).UTC().Format(time.RFC3339Nano)
}

// shownEntry is a line of `sluice state show`. Bytes that are not UTF-8 are in base64.
type shownEntry struct {
	Source      string  `json:"source"`
	Partition   string  `json:"partition,omitempty"`
	Kind        string  `json:"kind"`
	Key         *string `json:"key,omitempty"`
	KeyBase64   []byte  `json:"key_base64,omitempty"`
	Value       *string `json:"value,omitempty"`
	ValueBase64 []byte  `json:"value_base64,omitempty"`
	Expires     string  `json:"expires,omitempty"`
	Due         string  `json:"due,omitempty"`
}

func show(s admin.State, e state.Entry) shownEntry {
	shown := shownEntry{Source: s.Source, Partition: s.Partition, Kind: e.Kind}
	shown.Key, shown.KeyBase64 = textOrBytes(e.Key)
	if e.Kind == "value" {
		shown.Value, shown.ValueBase64 = textOrBytes(e.Value)
		shown.Expires = timeText(e.Time)
	} else {
		shown.Due = timeText(e.Time)
	}
	return shown
}

func textOrBytes(data []byte) (*string, []byte) {
	if utf8.Valid(data) {
		return new(string(data)), nil
	}
	return nil, data
}

func stateShowCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [CONFIG] FILTER",
		Short:   "Print a filter's values and timers, as lines of JSON",
		Example: "  sluice state show agent.toml once --key order-17",
	}
	request := new(admin.StateRequest)
	keyFlag(cmd, request)
	cmd.Flags().IntVar(&request.Entries, "limit", 1000, "print at most this `number` for each source or partition")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if request.Entries < 1 || request.Entries > maxShown {
			return cli.Usagef("--limit must be from 1 to %d", maxShown)
		}
		return nil
	}
	return onStates(app, cmd, request, 1, func(states []admin.State) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		encoder := cli.JSONLines(out)
		left := 0
		for _, s := range states {
			left += s.Matching - len(s.Entries)
			for _, e := range s.Entries {
				if err := encoder.Encode(show(s, e)); err != nil {
					return err
				}
			}
		}
		err := out.Flush()
		if left > 0 {
			cmd.PrintErrf("%s more; use --key or --limit to see them\n", humanize.Comma(int64(left)))
		}
		return err
	})
}

func stateClearCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clear [CONFIG] FILTER",
		Short: "Delete a filter's values and timers for good",
		Long:  "Delete a filter's values and timers for good. The timers do not fire, so what an open window has counted is gone.",
		Example: `  sluice state clear agent.toml once --key order-17
  sluice state clear agent.toml once --all`,
	}
	request := new(admin.StateRequest)
	request.Clear = true
	keyFlag(cmd, request)
	all := cmd.Flags().Bool("all", false, "delete all of it, and forget the watermark")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if (request.Key == nil) != *all {
			return cli.Usagef("say what to delete: either --all or --key")
		}
		return nil
	}
	return onStates(app, cmd, request, 1, func(states []admin.State) error {
		cleared := 0
		for _, s := range states {
			cleared += s.Matching
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "cleared", english.Plural(cleared, "entry", "entries"))
		return err
	})
}
