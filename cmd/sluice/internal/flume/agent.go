package flume

import (
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/translate"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/run"
)

// Flume's flags that Sluice accepts and ignores, and those that it must refuse, each with its short form.
var (
	ignoredFlags = map[string]string{"poll-interval": "i", "backup-directory": "b"}
	remoteFlags  = map[string]string{"zkConnString": "z", "zkBasePath": "p", "conf-user": "", "conf-password": "", "conf-provider": "", "auth-provider": ""}
)

// AgentCommand returns `sluice agent`.
func AgentCommand(app *cli.App) *cobra.Command {
	c := &invocation{app: app}
	cmd := &cobra.Command{
		Use:   "agent -n NAME -f FILE",
		Short: "Run a Flume config as it is",
		Long: `Run one agent of a Flume properties file, with the flags of flume-ng agent. It is sluice import
and sluice run in one step. If the config names a Java class, that runs in a child JVM, which gets
the -D and -X options.`,
		Example: `  sluice agent -n a1 -f flume.conf
  sluice agent -n a1 -c conf -f conf/flume.conf -Dflume.monitoring.type=http -Dflume.root.logger=INFO,console`,
	}
	c.addFlags(cmd)
	flags := cmd.Flags()
	noReload := flags.Bool("no-reload-conf", false, "do not watch the file for changes; SIGHUP still reloads")
	dryRun := flags.BoolP("dryrun", "d", false, "print the config as TOML, and do not run it")
	uris := flags.StringArrayP("conf-uri", "u", nil, "the properties file, as a file: `URI`")
	for _, hidden := range []map[string]string{ignoredFlags, remoteFlags} {
		for name, short := range hidden {
			flags.StringP(name, short, "", "")
			flags.Lookup(name).Hidden = true
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rest, done, err := c.parse(cmd, args)
		if done || err != nil {
			return err
		}
		if err := c.takeFlumeFlags(cmd, *uris); err != nil {
			return err
		}
		if len(rest) > 0 || len(c.files) == 0 {
			return cli.Usagef("expected: %s", cmd.UseLine())
		}
		if *dryRun {
			return c.print(cmd)
		}
		return c.run(cmd, !*noReload)
	}
	return cmd
}

func (c *invocation) takeFlumeFlags(cmd *cobra.Command, uris []string) error {
	for name := range remoteFlags {
		if cmd.Flags().Changed(name) {
			return cli.Usagef("--%s is not supported: the config must be a file; fetch it, and name it with -f", name)
		}
	}
	for name := range ignoredFlags {
		if cmd.Flags().Changed(name) {
			c.app.Log.Info("Sluice has no use for this option", "option", "--"+name)
		}
	}
	for _, text := range uris {
		uri, err := url.Parse(text)
		if err != nil || uri.Scheme != "file" && uri.Scheme != "" {
			return cli.Usagef("--conf-uri takes only file: URIs; fetch the config, and name it with -f")
		}
		c.files = append(c.files, uri.Path+uri.Opaque)
	}
	return nil
}

func (c *invocation) run(cmd *cobra.Command, watch bool) error {
	run.OutliveHangUps()
	log := c.app.Log
	script := filepath.Join(c.options.ConfDir, "flume-env.sh")
	if c.options.ConfDir != "" {
		if _, err := os.Stat(script); err == nil {
			log.Warn("flume-env.sh is not run; export its variables, and give its -D options as flags", "file", script)
		}
	}
	c.options.Running = true
	options := c.app.Options(cmd)
	options.Watch = watch
	a, err := c.load(options, func(text []byte) (string, error) {
		return c.translate(text, options, func(f translate.Finding) {
			level := map[translate.Level]slog.Level{translate.Note: slog.LevelInfo, translate.Warning: slog.LevelWarn}[f.Level]
			log.Log(cmd.Context(), level, f.Text, "at", f.Place.String())
		})
	})
	if err != nil {
		return err
	}
	return run.Serve(c.app, cmd, a)
}
