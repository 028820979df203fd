// Package translate turns one agent of a Flume properties file into Sluice's TOML. docs/migration.md says what it
// keeps and what it changes.
//
// Each component reads its properties through a scope (scope.go) and writes a table. A property that nobody has
// read by the end is reported (ignored.go), so none is dropped silently.
package translate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/properties"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// File is a properties file.
type File struct {
	Name string
	Text []byte
}

// Options is what Flume would take from its command line and its surroundings.
type Options struct {
	// Agent may be empty if the files hold one agent.
	Agent string
	// System holds the -D properties.
	System map[string]string
	// WorkDir is what relative paths count from, Home the user's directory, and ConfDir that of --conf.
	WorkDir, Home, ConfDir string
	// DataDir defaults to .sluice/AGENT in Home.
	DataDir string
	// Running is set when the result is about to run on this machine.
	Running bool
	Java    JavaOptions
}

// Result is a translation.
type Result struct {
	// TOML is empty if one of the findings is a [Refusal].
	TOML     string
	Findings []Finding
	// Origins holds, for each line of TOML, where its component is defined.
	Origins []properties.Place
}

type translation struct {
	Options
	file     properties.Place // the first
	all      map[string]*property
	keys     []string // of all, sorted
	findings []Finding
	tuning   []*property

	settings                         []*tomldoc.Table
	sources, channels, sinks, groups []*component
}

// Translate translates one agent. There must be at least one file. If several set a key, the last one wins.
func Translate(files []File, options Options) Result {
	t := &translation{Options: options, file: properties.Place{File: files[0].Name}, all: map[string]*property{}}
	if t.read(files) && t.chooseAgent() {
		t.substitute()
		t.agentSettings()
		t.components()
		t.jvmSettings()
		t.reportIgnored()
	}
	slices.SortStableFunc(t.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	result := Result{Findings: t.findings}
	if !t.refused() {
		t.render(&result)
	}
	return result
}

func (t *translation) components() {
	t.channels = t.listed("channel")
	for _, c := range t.channels {
		c.translate(channelTypes)
	}
	t.sources = t.listed("source")
	for _, c := range t.sources {
		source(c)
	}
	t.sinks = t.listed("sink")
	for _, c := range t.sinks {
		sink(c)
	}
	t.groups = t.listed("sinkgroup")
	for _, c := range t.groups {
		sinkGroup(c)
	}
	t.connect()
}

func (t *translation) render(result *Result) {
	var out strings.Builder
	add := func(text string, origin properties.Place) {
		out.WriteString(text)
		result.Origins = append(result.Origins, slices.Repeat([]properties.Place{origin}, strings.Count(text, "\n"))...)
	}
	add(fmt.Sprintf("# The Flume agent %q of %q.\n", t.Agent, filepath.Base(t.file.File)), t.file)
	for _, table := range t.settings {
		add("\n"+table.Text(), t.file)
	}
	for _, c := range kept(slices.Concat(t.sources, t.channels, t.sinks, t.groups)) {
		for _, part := range c.parts {
			add("\n"+part.Text(), part.place("type"))
		}
	}
	result.TOML = out.String()
}

// absolute makes a path independent of the config file's directory, from which Sluice would count it.
func (t *translation) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(t.WorkDir, path)
}
