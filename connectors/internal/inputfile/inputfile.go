// Package inputfile holds what the sources that read files share: choosing files by name, decompressing them, finding
// out whether they are still being written, and moving or replacing them safely.
package inputfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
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
type Regex struct{ whole *pattern.Pattern }

// UnmarshalText compiles the expression.
func (r *Regex) UnmarshalText(text []byte) error {
	if err := named.CheckPlain(string(text)); err != nil {
		return err
	}
	options := pattern.Options{Timeout: 100 * time.Millisecond, SaveMemory: true}
	_, err := pattern.Compile(string(text), options) // alone first, so that an error quotes what the user wrote
	if err == nil {
		r.whole, err = pattern.Compile(`\A(?:`+string(text)+`)\z`, options)
	}
	return err
}

func (r Regex) matches(path string) bool {
	if r.whole == nil {
		return false
	}
	found, _ := r.whole.NewMatcher().Match([]byte(filepath.Base(path))) // a name on which it runs out of time does not match
	return found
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
