package flume

import (
	"errors"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/translate"
)

// invocation holds what both commands take from the command line.
type invocation struct {
	app     *cli.App
	files   []string
	options translate.Options
}

// addFlags makes cmd take flume-ng's flags. Their forms are not cobra's, so cmd must call parse first.
func (c *invocation) addFlags(cmd *cobra.Command) {
	cmd.DisableFlagParsing = true
	flags := cmd.Flags()
	flags.StringVarP(&c.options.Agent, "name", "n", "", "the agent's `name`; needed if the file holds several")
	flags.StringArrayVarP(&c.files, "conf-file", "f", nil, "the properties `file`; of several, the later win")
	flags.StringVarP(&c.options.ConfDir, "conf", "c", "", "Flume's conf `directory`, which may hold Hadoop's files")
	flags.StringVar(&c.options.DataDir, "data-dir", "", "the `directory` for positions, channels and dead letters (default ~/.sluice/NAME)")
	flags.StringVarP(&c.options.Java.ClassPath, "classpath", "C", "", "more jars for Java plugins, as a `list` with colons")
	flags.StringVar(&c.options.Java.PluginsPath, "plugins-path", "", "the `directories` of Java plugins (default $FLUME_HOME/plugins.d)")
	flags.StringArrayP("define", "D", nil, "a Java system property, as -D`name=value`")
}

var jvmOption = regexp.MustCompile(`^-(?:X|agentlib|agentpath|javaagent)`)

// parse returns the arguments that are not flags. After it, done says that help was asked for and given.
func (c *invocation) parse(cmd *cobra.Command, args []string) (rest []string, done bool, err error) {
	var own []string
	java := &c.options.Java
	for _, arg := range args {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "-"), "=")
		switch {
		case jvmOption.MatchString(arg):
			java.JVM = append(java.JVM, arg)
			java.Unused = append(java.Unused, arg)
		case strings.HasPrefix(arg, "-") && cmd.Flags().Lookup(name) != nil: // Flume takes -name for --name
			own = append(own, "-"+arg)
		default:
			own = append(own, arg)
		}
	}
	cmd.DisableFlagParsing = false
	if err := cmd.ParseFlags(own); err != nil {
		return nil, false, cli.Usagef("%w", err)
	}
	if help, _ := cmd.Flags().GetBool("help"); help { // cobra has added it
		return nil, true, cmd.Help()
	}
	for _, name := range []string{"classpath", "plugins-path"} {
		if cmd.Flags().Changed(name) {
			java.Unused = append(java.Unused, "--"+name)
		}
	}
	return cmd.Flags().Args(), false, errors.Join(c.readSystemProperties(cmd), c.findDirs())
}

// supportedProperties holds the prefixes of the system properties that have an effect with no JVM.
var supportedProperties = []string{
	"flume.monitoring.", "flume.root.logger", "propertiesImplementation", "user.", "java.security.", "javax.net.ssl.keyStore", "javax.net.ssl.trustStore",
}

func (c *invocation) readSystemProperties(cmd *cobra.Command) error {
	c.options.System = map[string]string{}
	defined, _ := cmd.Flags().GetStringArray("define") // addFlags has added it
	for _, pair := range defined {
		name, value, _ := strings.Cut(pair, "=")
		c.options.System[name] = value
		if !slices.ContainsFunc(supportedProperties, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			c.options.Java.Unused = append(c.options.Java.Unused, "-D"+name)
		}
		if !strings.HasPrefix(name, "flume.monitoring.") && name != "flume.root.logger" {
			c.options.Java.JVM = append(c.options.Java.JVM, "-D"+pair)
		}
	}
	threshold, _, _ := strings.Cut(strings.ToLower(c.options.System["flume.root.logger"]), ",")
	levels := map[string]string{
		"all": "debug", "trace": "debug", "debug": "debug", "warn": "warn", "error": "error", "fatal": "error", "off": "error",
	}
	if level, ok := levels[strings.TrimSpace(threshold)]; ok && !cmd.Flags().Changed("log-level") {
		_ = cmd.Flags().Set("log-level", level) // it is a string
	}
	// The log was set up before the flags were read.
	if err := cmd.Root().PersistentPreRunE(cmd, nil); err != nil {
		return cli.Usagef("%w", err)
	}
	return nil
}

func (c *invocation) findDirs() (err error) {
	if c.options.WorkDir, err = os.Getwd(); err != nil {
		return err
	}
	c.options.Home = c.options.System["user.home"]
	if c.options.Home != "" {
		return nil
	}
	if c.options.Home, err = os.UserHomeDir(); err == nil {
		return nil
	}
	account, err := user.Current() // a service often has no $HOME
	if err != nil {
		return cli.Usagef("the user has no home directory; set HOME")
	}
	c.options.Home = account.HomeDir
	return nil
}
