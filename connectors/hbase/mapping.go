package hbase

import (
	"errors"
	"regexp"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

const (
	mappingSimple = "simple"
	mappingRegex  = "regex"
	mappingJSON   = "json"

	defaultColumn = "payload"
	allHeaders    = "*"
)

// mapping decides which columns an event fills.
type mapping struct {
	Mapping string   `toml:"mapping" default:"simple" enum:"simple,regex,json"`
	Regex   string   `toml:"regex"`
	Columns []string `toml:"columns"`
	Headers []string `toml:"headers"`

	pattern *regexp.Regexp
	// columns names the body, each group (an empty name skips one), or the fields to keep (none keeps all).
	columns [][]byte
}

func (m *mapping) check() error {
	var errs mistakes
	names := m.Columns
	switch m.Mapping {
	case mappingSimple:
		errs.addIf(len(names) > 1, "columns", `the mapping "simple" fills one column; name one, or choose "regex" or "json"`)
		errs.addIf(slices.Contains(names, ""), "columns", "the name is empty; write one, or remove the key")
		if len(names) == 0 {
			names = []string{defaultColumn}
		}
	case mappingRegex:
		var err error
		names, err = m.compile()
		errs = append(errs, err)
	}
	errs.addIf(m.Regex != "" && m.Mapping != mappingRegex, "regex", `needs mapping = "regex"`)
	m.columns = nil
	for i, name := range names {
		errs.addIf(name != "" && slices.Contains(names[:i], name), "columns", "%q is named twice; rename one", name)
		m.columns = append(m.columns, []byte(name))
	}
	return errors.Join(errs...)
}

// compile prepares the regex, and returns the name of each group.
func (m *mapping) compile() (names []string, err error) {
	if m.Regex == "" {
		return nil, pipeline.KeyErrorf("regex", `the mapping "regex" needs one, with a group for each column`)
	}
	if err := named.CheckPlain(m.Regex); err != nil {
		return nil, &pipeline.KeyError{Key: "regex", Err: err}
	}
	// Alone first, so that an error quotes only what was written, and a stray bracket cannot pair with ours.
	if _, err = regexp.Compile(m.Regex); err == nil {
		m.pattern, err = regexp.Compile(`(?s)\A(?:` + m.Regex + `)\z`)
	}
	if err != nil {
		return nil, pipeline.KeyErrorf("regex", "%w; the syntax is RE2's, with no lookaround or backreferences", err)
	}
	if names = m.Columns; len(names) == 0 {
		names = m.pattern.SubexpNames()[1:]
	}
	switch groups := m.pattern.NumSubexp(); {
	case len(names) != groups:
		return nil, pipeline.KeyErrorf("columns", `has %d names, but the regex has %d groups; name each one, with "" to skip it`, len(names), groups)
	case !slices.ContainsFunc(names, func(name string) bool { return name != "" }):
		return nil, pipeline.KeyErrorf("regex", "no group has a name; write (?P<name>...), or list the names in columns")
	}
	return names, nil
}

// fills reports whether the body may fill a column.
func (m *mapping) fills(name []byte) bool {
	return len(m.columns) == 0 || slices.ContainsFunc(m.columns, func(column []byte) bool { return string(column) == string(name) })
}

func (m *mapping) keepsHeader(name []byte) bool {
	if pipeline.IsAgentHeader(name) {
		return false
	}
	return slices.ContainsFunc(m.Headers, func(kept string) bool { return kept == allHeaders || kept == string(name) })
}
