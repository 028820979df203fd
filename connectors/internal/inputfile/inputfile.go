// Package inputfile holds what the sources that read files share: choosing files by name, decompressing them, finding
// out whether they are still being written, and moving or replacing them safely.
package inputfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Names holds the keys that choose files by their names, without the directory. Embed it.
type Names struct {
	NameRegex    Regex `toml:"name_regex"`
	ExcludeRegex Regex `toml:"exclude_regex"`
}

// Admits reports whether the file at path is chosen.
func (n Names) Admits(path string) bool {
	return (n.NameRegex.whole == nil || n.NameRegex.matches(path)) && !n.Excludes(path)
}

// Excludes reports whether the file at path is ruled out, rather than just not asked for.
func (n Names) Excludes(path string) bool { return n.ExcludeRegex.matches(path) }

// Regex is a regular expression for a whole name.
type Regex struct{ whole func(name string) bool }

// needsBacktracking finds lookaround, atomic groups and backreferences.
var needsBacktracking = regexp.MustCompile(`\(\?(<?[=!]|>)|\\[1-9]|\\k<`)

// UnmarshalText compiles the expression.
func (r *Regex) UnmarshalText(text []byte) error {
	whole := `\A(?:` + string(text) + `)\z`
	_, err := regexp.Compile(string(text)) // alone first, so that an error quotes what the user wrote
	if err != nil && needsBacktracking.Match(text) {
		return r.compileBacktracking(whole)
	} else if err != nil {
		return err
	}
	re, err := regexp.Compile(whole)
	if err == nil {
		r.whole = re.MatchString
	}
	return err
}

func (r *Regex) compileBacktracking(pattern string) error {
	re, err := regexp2.Compile(pattern, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return err
	}
	re.MatchTimeout = 100 * time.Millisecond
	r.whole = func(name string) bool {
		found, _ := re.MatchString(name) // a name on which it runs out of time does not match
		return found
	}
	return nil
}

func (r Regex) matches(path string) bool {
	return r.whole != nil && r.whole(filepath.Base(path))
}

// Move renames a file to stem+suffix, and returns its new path. If that name is taken, it puts the current time between
// stem and suffix.
func Move(path, stem, suffix string) (string, error) {
	for target := stem + suffix; ; target = stem + time.Now().UTC().Format(".20060102T150405.000000000") + suffix {
		if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
			return target, os.Rename(path, target)
		} else if err != nil {
			return "", err
		}
	}
}

// SyncDir makes the renames and deletions in a directory survive a power loss. A source that forgot a file's
// position before that could meet the file again, and repeat it.
func SyncDir(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}
