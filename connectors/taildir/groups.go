package taildir

import (
	"errors"
	"maps"
	"slices"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/pipeline"
)

// group is a set of files with a name_regex and headers of its own.
type group struct {
	Paths     []string          `toml:"paths,required"`
	NameRegex inputfile.Regex   `toml:"name_regex"`
	Headers   map[string]string `toml:"headers"`
}

// compiledGroup is a group, or the source's own paths, ready for matching.
type compiledGroup struct {
	include     []string
	names       inputfile.Names
	headers     map[string]string
	headerNames []string // in a fixed order
}

// addGroups adds the groups' patterns to the source's own. A file that several groups select belongs to the one whose
// name sorts first.
func (s *source) addGroups(dir string) error {
	if len(s.Groups) == 0 {
		return nil
	}
	p := &s.patterns
	p.groups = []compiledGroup{{include: slices.Clone(p.include)}}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		g := s.Groups[name]
		own, err := newPatterns(dir, g.Paths, nil)
		if err != nil || len(g.Paths) == 0 {
			errs = append(errs, pipeline.KeyErrorf("groups", `the paths of %q must be patterns like "logs/*.log"`, name))
		}
		if most := pipeline.MaxHeaders - 2 - len(s.Headers); len(g.Headers) > most {
			errs = append(errs, pipeline.KeyErrorf("groups", "%q has %d headers; keep at most %d", name, len(g.Headers), most))
		}
		p.groups = append(p.groups, compiledGroup{
			include:     own.include,
			names:       inputfile.Names{NameRegex: g.NameRegex},
			headers:     g.Headers,
			headerNames: slices.Sorted(maps.Keys(g.Headers)),
		})
		for _, pattern := range own.include {
			if !slices.Contains(p.include, pattern) {
				p.include = append(p.include, pattern)
			}
		}
	}
	return errors.Join(errs...)
}

// groupFor returns the group that selects a path. If the source has no groups, it returns an empty one.
func (p patterns) groupFor(path string) (c compiledGroup, found bool) {
	for _, c := range p.groups {
		if matchesAny(c.include, path) && c.names.Admits(path) {
			return c, true
		}
	}
	return c, p.groups == nil
}

// allPaths returns the patterns of the source and of its groups.
func (s *source) allPaths() []string {
	patterns := slices.Clone(s.Paths)
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		patterns = append(patterns, s.Groups[name].Paths...)
	}
	return patterns
}
