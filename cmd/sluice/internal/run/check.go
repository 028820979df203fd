package run

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// CheckCommand returns `sluice check`.
func CheckCommand(app *cli.App) *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "check CONFIG",
		Short: "List a config's mistakes, or its paths and what each guarantees",
		Long: `List every mistake in a config and exit with 2, or else print each path from a source to a sink with
its delivery guarantee. It loads the filters, but opens no network connection and writes nothing.
It exits with 1 if the config would leave stored events without a channel.
With --offline it needs none of the variables, secret files, certificates and keytabs, and ignores the data directory.`,
		Example:           "  sluice check agent.toml\n  sluice check agent.toml --offline",
		Args:              cli.Args(1, 1),
		ValidArgsFunction: cli.CompleteConfig,
		RunE: func(cmd *cobra.Command, args []string) error {
			load := admin.Load
			if offline {
				load = admin.LoadOffline
			}
			a, err := load(args[0], app.Options(cmd))
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid.\n", cli.Printable(args[0]))
			for _, path := range a.Paths() {
				printPath(cmd.OutOrStdout(), path)
			}
			if offline {
				return nil
			}
			return reportStranded(cmd, a)
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "check away from the agent's machine, as in CI: need no secret")
	return cmd
}

// reportStranded fails if a start would strand data. For a running agent it only warns, so that it never stands in
// the way of a reload.
func reportStranded(cmd *cobra.Command, a *admin.Agent) error {
	all, running, err := a.Stranded(cmd.Context())
	if err != nil {
		cmd.PrintErrln("\nThe data directory could not be checked for stranded events:", cli.Printable(err.Error()))
	}
	for _, s := range all {
		fmt.Fprintf(cmd.OutOrStdout(), "\nStranded: %s.\n", cli.Printable(s.Advice))
	}
	if all != nil && !running {
		return errors.New("the data directory holds data that this config would never deliver")
	}
	return nil
}

func printPath(out io.Writer, p admin.Path) {
	label := func(nodes ...admin.Node) (labels []string) {
		for _, n := range nodes {
			if n.Name != "" {
				labels = append(labels, fmt.Sprintf("%s (%s)", n.Name, n.Type))
			}
		}
		return labels
	}
	hops := slices.Concat(label(p.Source), label(p.Steps...), label(p.Channel))
	sinks := strings.Join(label(p.Sinks...), ", ")
	if p.Group.Name != "" {
		hops = append(hops, fmt.Sprintf("%s: %s", label(p.Group)[0], sinks))
	} else if sinks != "" {
		hops = append(hops, sinks)
	}
	fmt.Fprintf(out, "\n%s\n  %s\n", strings.Join(hops, " → "), p.Guarantee)
	for _, note := range p.Notes {
		fmt.Fprintf(out, "  - %s\n", note)
	}
}
