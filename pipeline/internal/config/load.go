package config

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Options says how to load a config.
type Options struct {
	// Definitions are the component types that it may use.
	Definitions []pipeline.Definition
	// Cache lets checks keep their work, such as compiled modules, in the data directory.
	Cache bool
	// Reporters make the values that share the table [monitoring].
	Reporters []func() any
	// Translate, if set, turns the file into TOML.
	Translate func(text []byte) (string, error)
	// WillRead, if set, is called before a file whose content belongs to the config is read, and even if that fails.
	// Without it, fingerprints leave such content out.
	WillRead func(path string)
	// Offline, if set, does without what only the machine of the agent has.
	Offline *Offline
}

// Load reads and checks a file. Its error is [Mistakes], or that of [Options.Translate].
func Load(file string, options Options) (*Config, error) {
	text, err := readTOML(file, options)
	if err != nil {
		return nil, err
	}
	return Parse(file, text, options)
}

func readTOML(file string, options Options) (string, error) {
	if options.WillRead != nil {
		options.WillRead(file)
	}
	text, err := readFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", Mistakes{{File: file, Message: "no such file; `sluice init DIR` writes a working one"}}
	case err != nil:
		return "", Mistakes{{File: file, Message: err.Error()}}
	case options.Translate != nil:
		return options.Translate([]byte(text))
	}
	return text, nil
}

// Parse checks text as if it were the content of file. Its error is always [Mistakes].
func Parse(file, text string, options Options) (*Config, error) {
	return parse(file, text, options, func(l *loader, top *table) {
		l.read(top)
		l.connect()
	})
}

// parse returns the config that read makes of the text's top table.
func parse(file, text string, options Options, read func(l *loader, top *table)) (*Config, error) {
	l, err := newLoader(file, options)
	if err != nil {
		return nil, err
	}
	if root, ok := l.doc.parse(text); ok {
		read(l, l.doc.table(root, ""))
	}
	if err := l.doc.err(); err != nil {
		return nil, err
	}
	return new(l.Config), nil
}

// CacheDir returns where components may keep what can be made again.
func (c *Config) CacheDir() string { return filepath.Join(string(c.Agent.DataDir), "cache") }

type loader struct {
	Config
	doc     *document
	options Options

	clusters                map[string]node
	interceptors, selectors []*Step
	deadLetters             *table
	types                   []string     // of the components read
	routes                  memo[routes] // by selector
}

func newLoader(file string, options Options) (*loader, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, Mistakes{{File: file, Message: err.Error()}}
	}
	doc := &document{file: file, dir: dir, willRead: options.WillRead, offline: options.Offline}
	return &loader{doc: doc, options: options, Config: Config{File: file, Dir: dir}}, nil
}

func (l *loader) readAgent(top *table) {
	l.settings(top, "agent", &l.Agent)
	l.defaultDataDir()
}

func (l *loader) defaultDataDir() {
	l.Agent.DataDir = cmp.Or(l.Agent.DataDir, pipeline.Path(filepath.Join(l.Dir, "data")))
}

func (l *loader) readMonitoring(top *table) {
	t := l.doc.table(section(top, "monitoring"), "[monitoring]")
	for _, build := range l.options.Reporters {
		c := &Component{Kind: "reporter", Name: "monitoring", Probe: build(), definition: pipeline.Definition{New: build}, table: t}
		t.state.contents = nil
		t.fill(c.Probe)
		check(t, c.Probe, l.env(c.Name))
		c.Fingerprint = t.fingerprint(func(key string) bool { return slices.Contains(Keys(c.Probe), key) })
		l.Reporters = append(l.Reporters, c)
	}
	t.finish()
}

func (l *loader) readClusters(top *table) {
	l.clusters = map[string]node{}
	for _, n := range named(top, "clusters") {
		l.clusters[n.key()] = n
	}
}

func (l *loader) read(top *table) {
	l.readAgent(top)
	l.readMonitoring(top)
	l.deadLetters = l.settings(top, "dead_letters", &l.DeadLetters)
	l.readClusters(top)

	for _, n := range named(top, "sources") {
		s := new(Source)
		s.Component = l.component(pipeline.KindSource, n, s)
		l.Sources = append(l.Sources, s)
	}
	for _, n := range named(top, "interceptors") {
		l.interceptors = append(l.interceptors, l.interceptor(n))
	}
	for _, n := range named(top, "selectors") {
		var keys selectorKeys
		c := l.component(pipeline.KindSelector, n, &keys)
		l.selectors = append(l.selectors, &Step{Component: c, DropUnrouted: keys.Unrouted == "drop"})
	}
	for _, n := range named(top, "channels") {
		c := new(Channel)
		c.Component = l.component(pipeline.KindChannel, n, c)
		if c.Probe != nil {
			c.Traits = c.Probe.(transaction.Channel).Traits()
		} else if c.Type != "" { // so that one mistake does not seem to be two
			c.Traits.Shared = c.definition.New().(transaction.Channel).Traits().Shared
		}
		l.Channels = append(l.Channels, c)
	}
	for _, n := range named(top, "sinks") {
		s := new(Sink)
		s.Component = l.component(pipeline.KindSink, n, s)
		l.Sinks = append(l.Sinks, s)
	}
	for _, n := range named(top, "sink_groups") {
		g := &Group{Name: n.key(), table: l.doc.table(n, `sink group "`+n.key()+`"`)}
		g.table.fill(g)
		g.table.finish()
		l.Groups = append(l.Groups, g)
	}
	top.finish()
}

func (l *loader) interceptor(n node) *Step {
	var keys interceptorKeys
	c := l.component(pipeline.KindInterceptor, n, &keys)
	return &Step{Component: c, When: keys.When.test(c)}
}

// settings decodes a table of which there is one, such as [agent].
func (l *loader) settings(top *table, key string, target any) *table {
	t := l.doc.table(section(top, key), "["+key+"]")
	t.fill(target)
	t.finish()
	return t
}

func section(top *table, key string) node {
	top.known = append(top.known, key)
	n, given := top.entries[key]
	if _, ok := n.value.(map[string]any); given && !ok {
		top.report(n.path, "%q must be a table in single brackets, but is %s", key, describe(n.value))
	}
	return n
}

// A name becomes a directory in data_dir, and part of bookmark keys and metric names.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// named returns the tables [key.NAME].
func named(top *table, key string) (tables []node) {
	children, _ := section(top, key).children()
	if len(children) > maxNamedTables {
		top.doc.abandon("there are %d %s; the limit is %d", len(children), key, maxNamedTables)
		return nil
	}
	for _, n := range children {
		if _, ok := n.value.(map[string]any); !ok {
			top.report(n.path, "%s.%s is %s; each of the %[1]s is a table with a name: [%[1]s.NAME]", key, n.key(), describe(n.value))
			continue
		}
		if !validName.MatchString(n.key()) || len(n.key()) > maxNameBytes {
			top.report(n.path, "%s: %q cannot be a name; use up to %d letters, digits, _, - and .", key, n.key(), maxNameBytes)
		}
		tables = append(tables, n)
	}
	return tables
}

func (l *loader) env(name string) pipeline.Env {
	env := pipeline.NewEnv(name, slog.New(slog.DiscardHandler))
	env.ConfigDir = l.Dir
	if l.options.Cache {
		env.CacheDir = l.CacheDir()
	}
	return env
}
