package config

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// DataDirOf returns the data directory that a file names, whatever is wrong with its other keys.
func DataDirOf(file string) (string, error) {
	c, err := loadPart(file, Options{}, (*loader).readDataDir)
	if err != nil {
		return "", err
	}
	return string(c.Agent.DataDir), nil
}

// LoadStorage reads what it takes to look at an agent's stored data, and so needs no secret, module or variable
// that only a run uses. The result cannot be run. It holds:
//
//   - data_dir and [dead_letters];
//   - each channel's name and type, and for a [channels.Stored] one a Probe with its path and default limits;
//   - the names of the sources, their steps and the sinks, with their types and channels where those can be read.
func LoadStorage(file string, options Options) (*Config, error) {
	return loadPart(file, options, (*loader).readStorage)
}

func loadPart(file string, options Options, read func(*loader, *table)) (*Config, error) {
	text, err := readTOML(file, options)
	if err != nil {
		return nil, err
	}
	return parse(file, text, options, read)
}

func (l *loader) readDataDir(top *table) {
	l.doc.table(section(top, "agent"), "[agent]").only("data_dir").fill(&l.Agent)
	l.defaultDataDir()
}

func (l *loader) readStorage(top *table) {
	l.readDataDir(top)
	l.doc.table(section(top, "dead_letters"), "[dead_letters]").fill(&l.DeadLetters)
	l.readClusters(top)
	for _, n := range named(top, "channels") {
		l.Channels = append(l.Channels, l.storedChannel(n))
	}

	// No mistake in the other tables keeps stored data from being read.
	needed := slices.Clone(l.doc.mistakes)
	l.outlineSourcesAndSinks(top)
	l.doc.mistakes = needed
}

func (l *loader) storedChannel(n node) *Channel {
	c := &Channel{Component: l.outline(pipeline.KindChannel, n)}
	if c.Type == "" {
		return c
	}
	probe := c.definition.New()
	if _, stored := probe.(channels.Stored); stored {
		c.table.only("path").fill(probe)
		c.Probe = probe
	}
	c.Traits = probe.(transaction.Channel).Traits()
	return c
}

func (l *loader) outlineSourcesAndSinks(top *table) {
	steps := map[string]*Step{} // by label
	for _, kind := range []pipeline.Kind{pipeline.KindInterceptor, pipeline.KindSelector} {
		for _, n := range named(top, string(kind)+"s") {
			step := &Step{Component: l.outline(kind, n)}
			steps[step.Label()] = step
		}
	}
	for _, n := range named(top, "sources") {
		s := &Source{Component: l.outline(pipeline.KindSource, n)}
		s.table.only(wiringKeys...).fill(s)
		addStep := func(kind pipeline.Kind, name string) {
			if step := steps[string(kind)+" "+name]; step != nil {
				s.Steps = append(s.Steps, step)
			}
		}
		for _, name := range s.Interceptors {
			addStep(pipeline.KindInterceptor, name)
		}
		addStep(pipeline.KindSelector, s.Selector)
		l.Sources = append(l.Sources, s)
	}
	for _, n := range named(top, "sinks") {
		s := &Sink{Component: l.outline(pipeline.KindSink, n)}
		s.table.only("channel").fill(s)
		l.Sinks = append(l.Sinks, s)
	}
}

// outline reads a component's name and type. An unknown type is left empty.
func (l *loader) outline(kind pipeline.Kind, n node) Component {
	c := Component{Kind: kind, Name: n.key()}
	c.table = l.doc.table(n, c.String())
	var head headKeys
	c.table.fill(&head)
	l.inherit(c.table, head.Cluster)
	l.define(&c, head.Type)
	return c
}
