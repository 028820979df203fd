package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// find returns the stages of a component, which is given by its name, or by its kind and name, such as "sink/archive".
// An interceptor or selector has one stage for each of its sources.
func (t topology) find(component string) ([]*stage.Stage, error) {
	var found []*stage.Stage
	var names, kinds []string
	for _, s := range t.stages() {
		qualified := string(s.Kind) + "/" + s.Name
		names = append(names, s.Name)
		if component == s.Name || component == qualified {
			found = append(found, s)
			if !slices.Contains(kinds, qualified) {
				kinds = append(kinds, qualified)
			}
		}
	}
	slices.Sort(names)
	switch len(kinds) {
	case 0:
		return nil, fmt.Errorf("the agent has no component %q; %s", component, config.Suggest(component, slices.Compact(names)))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("several components are named %q; say %s", component, strings.Join(kinds, " or "))
}

func (t topology) stages() (all []*stage.Stage) {
	for _, s := range t.sources {
		all = append(all, s.Stage)
		for _, step := range s.Filters() {
			all = append(all, step.Stage)
		}
	}
	for _, c := range t.channels {
		all = append(all, c.Stage)
	}
	for _, g := range t.groups {
		for _, m := range g.Members {
			all = append(all, m.Stage)
		}
	}
	return all
}

func channelNamed(c *config.Config, name string) *config.Channel {
	return first(c.Channels, func(c *config.Channel) bool { return c.Name == name })
}

func noSuchChannel(c *config.Config, name string) error {
	var names []string
	for _, channel := range c.Channels {
		names = append(names, channel.Name)
	}
	return &ConfigError{fmt.Errorf("%s has no channel %q; %s", c.File, name, config.Suggest(name, names))}
}
