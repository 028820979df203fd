package taildir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/pipeline"
)

// patterns says which paths to follow. All of its patterns are absolute.
type patterns struct {
	include, exclude []string
	names            inputfile.Names
	groups           []compiledGroup // nil without groups
}

// quote keeps a directory's name from being read as a pattern.
var quote = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace

func newPatterns(dir string, include, exclude []string) (patterns, error) {
	var p patterns
	var errs []error
	absolute := func(key, pattern string) string {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			errs = append(errs, pipeline.KeyErrorf(key,
				`%q is not a pattern; write one like "logs/*.log", and close every [ and {`, pattern))
		}
		if filepath.IsAbs(pattern) {
			return filepath.Clean(pattern)
		}
		return filepath.Join(quote(dir), pattern)
	}
	for _, pattern := range include {
		p.include = append(p.include, absolute("paths", pattern))
	}
	for _, pattern := range exclude {
		full := absolute("exclude", pattern)
		if !strings.Contains(pattern, "/") {
			full = "/**/" + pattern
		}
		p.exclude = append(p.exclude, full)
	}
	return p, errors.Join(errs...)
}

func (p patterns) excludes(path string) bool {
	return matchesAny(p.exclude, path) || p.names.Excludes(path)
}
func (p patterns) admits(path string) bool {
	_, chosen := p.groupFor(path)
	return chosen && p.names.Admits(path) && !matchesAny(p.exclude, path)
}
func (p patterns) selects(path string) bool { return matchesAny(p.include, path) && p.admits(path) }

// selectsCompressed reports whether a compressed copy of the file at path would be selected.
func (p patterns) selectsCompressed(path string) bool {
	return slices.ContainsFunc(inputfile.CompressedExtensions(), func(extension string) bool { return p.selects(path + extension) })
}

// asSelected returns path in the spelling that the patterns select, which may lead through other links. It returns ""
// if they do not select the file.
func (p patterns) asSelected(path string) string {
	if clean := filepath.Clean(path); p.selects(clean) {
		return clean
	}
	dir, file := filepath.Split(path)
	for _, pattern := range p.include {
		base, _ := doublestar.SplitPattern(pattern)
		below, err := filepath.Rel(resolve(base), resolve(dir))
		if spelled := filepath.Join(base, below, file); err == nil && filepath.IsLocal(below) && p.selects(spelled) {
			return spelled
		}
	}
	return ""
}

func matchesAny(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) })
}

// glob returns the paths that match a valid pattern. It passes over, and reports, what it cannot look into.
func glob(pattern string, report func(path string, err error)) []string {
	var options []doublestar.GlobOption
	if strings.Contains(pattern, "**") {
		options = append(options, doublestar.WithNoFollow()) // links to directories can form a loop
	}
	base, rest := doublestar.SplitPattern(pattern)
	paths, _ := doublestar.Glob(reportingFS{base, report}, rest, options...) // fails only on an invalid pattern
	for i, path := range paths {
		paths[i] = filepath.Join(base, path)
	}
	return paths
}

// reportingFS is a directory tree that reports the errors that a glob would hide.
type reportingFS struct {
	root   string
	report func(path string, err error)
}

func (r reportingFS) Open(name string) (fs.File, error) { return os.Open(filepath.Join(r.root, name)) }

func (r reportingFS) Stat(name string) (fs.FileInfo, error) { return reporting(r, name, os.Stat) }

func (r reportingFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return reporting(r, name, os.ReadDir)
}

func reporting[T any](r reportingFS, name string, call func(string) (T, error)) (T, error) {
	path := filepath.Join(r.root, name)
	result, err := call(path)
	if err != nil && !isNotExist(err) {
		r.report(path, err)
	}
	return result, err
}
