package filter

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

func fetchCommand() *cobra.Command {
	var languages []string
	for _, in := range interpreter.All {
		languages = append(languages, in.Language)
	}
	cmd := &cobra.Command{
		Use:   "fetch LANGUAGE",
		Short: "Get the interpreter that runs a language's scripts, and print its folder",
		Long: `Get the interpreter that runs a language's scripts, through npm or pip, unless it is installed already.
Its version and checksum are fixed. It goes into the folder that ` + interpreter.Variable + ` names, or else into
your cache. For a machine that has neither tool, fetch it with --to and copy that folder.`,
		Example:   "  sluice filter fetch javascript\n  sudo sluice filter fetch python --to /usr/share/sluice/interpreters",
		Args:      cli.Args(1, 1),
		ValidArgs: languages,
	}
	store := cmd.Flags().String("to", "", "put the interpreter's folder into this `folder`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		in := interpreter.Named(strings.ToLower(args[0]))
		if in == nil {
			return cli.Usagef("there is no interpreter for %q; choose from %s", args[0], strings.Join(languages, ", "))
		}
		var dir string
		if *store == "" {
			dir, err = in.Ensure(cmd.Context(), cmd.ErrOrStderr())
		} else {
			dir, err = in.Install(cmd.Context(), *store, cmd.ErrOrStderr())
		}
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), cli.Printable(dir))
		}
		return err
	}
	return cmd
}
