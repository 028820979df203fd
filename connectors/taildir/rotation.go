package taildir

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// remember is how long a quiet file is watched under a name that no pattern matches, and how long a position
	// waits for a directory that may not be mounted yet.
	remember = time.Hour
	// clockLag is how far the times on files may be behind the clock.
	clockLag = 20 * time.Millisecond
)

// rotationSuffix is what rotation adds to a name: a number or a date.
var rotationSuffix = regexp.MustCompile(`^[._-][0-9][0-9T._-]*$`)

// followUnmatched keeps up with a file that no pattern matches now.
func (t *tailer) followUnmatched(f *file) {
	if f.id.Matched != 0 {
		f.id.Left = f.id.Matched
		f.rotated, f.changed, f.id.Matched = true, time.Now(), 0
		f.save()
	}
	if f.handle != nil {
		f.refresh()
	}
	if (f.handle == nil || !f.status.deleted) && t.locate(f) {
		if f.quietFor(remember) && !f.behind() && !f.rotated && f.origin.Safe() >= f.origin.Next() {
			t.retire(f)
		}
		return
	}
	switch {
	case f.missing.IsZero(): // a scan can miss a file that is being renamed, so once is not enough
		f.missing = time.Now()
	case f.handle == nil:
		if gone := time.Since(f.missing); gone >= remember || gone >= t.RotateWait && !t.mayReturn(f) {
			t.abandon(f, f.status.size, "is gone")
		}
	case t.DeletedTimeout > 0 && f.status.deleted && f.behind() && time.Since(f.missing) >= t.DeletedTimeout:
		t.abandon(f, f.status.size, "was deleted, and deleted_timeout has passed")
	}
}

// mayReturn reports whether a missing file's directory looks as if it were only out of reach.
func (t *tailer) mayReturn(f *file) bool {
	_, err := statPath(f.location())
	return err != nil && !absent(err) || !f.placed && len(t.list(f.dir())) == 0
}

// locate looks for a file where it was last seen, then under any name in that directory.
func (t *tailer) locate(f *file) bool {
	for _, path := range []string{f.location(), f.path()} {
		if st, err := statPath(path); err == nil && t.foundAt(f, entry{path, st}) {
			return true
		}
	}
	return slices.ContainsFunc(t.list(f.dir()), func(e entry) bool { return t.foundAt(f, e) })
}

// foundAt reports whether e is f, and if so takes note of its name.
func (t *tailer) foundAt(f *file, e entry) bool {
	switch {
	case f.placed && e.node == f.status.node:
		if e.path != f.location() {
			f.id.Location = name(resolve(e.path))
			f.save()
		}
		f.missing = time.Time{}
		f.observe(e.status)
	case !f.placed && e.anywhere() == f.status.node && t.byNode[e.node] == nil && t.claim(e.path, e.status) == f:
		t.place(f, resolve(e.path), e.status)
		f.rotated = true
	default:
		return false
	}
	return true
}

// list returns the regular files of a directory, in order of name. The answer is kept until the next scan.
func (t *tailer) list(dir string) []entry {
	entries, known := t.listings[dir]
	if known {
		return entries
	}
	names, _ := os.ReadDir(dir) // a file in a directory that cannot be listed stays missing
	for _, n := range names {
		path := filepath.Join(dir, n.Name())
		if st, err := statPath(path); err == nil && n.Type().IsRegular() {
			entries = append(entries, entry{path, st})
		}
	}
	t.listings[dir] = entries
	return entries
}

// withPrefix returns the regular files whose paths are prefix and then more of a name.
func (t *tailer) withPrefix(prefix string) []entry {
	entries := t.list(filepath.Dir(prefix))
	from, _ := slices.BinarySearchFunc(entries, prefix, func(e entry, p string) int { return strings.Compare(e.path, p) })
	to := from
	for to < len(entries) && strings.HasPrefix(entries[to].path, prefix) {
		to++
	}
	return entries[from:to]
}

// adoptMissed follows the generations that came after f and were rotated away too before any scan saw them.
// It leaves alone the fresh files, which the patterns match.
func (t *tailer) adoptMissed(f *file, fresh map[node]entry) {
	var missed []entry
	for _, e := range t.withPrefix(string(f.id.Home)) {
		suffix := e.path[len(f.id.Home):]
		_, matches := fresh[e.node]
		if f.precedes(e) && rotationSuffix.MatchString(suffix) && !matches && !t.patterns.excludes(e.path) {
			missed = append(missed, e)
		}
	}
	oldestFirst(missed)
	for _, e := range missed {
		if t.byNode[e.node] == nil && len(t.unplaced[e.anywhere()]) == 0 {
			generation := t.add(f.path(), e.path, e.status)
			generation.rotated, generation.id.Matched = true, 0
			generation.save()
		}
	}
	if f.sought.IsZero() { // a listing can miss a file that is being renamed, so once is not enough
		f.sought = time.Now()
	} else if time.Since(f.sought) >= t.RotateWait {
		f.id.Left = 0
		f.save()
	}
}

// precedes reports whether e was made after f was last seen under its name, or with no time of birth, written to.
func (f *file) precedes(e entry) bool {
	left := f.id.Left - int64(clockLag)
	if e.born == 0 {
		return e.modified >= max(f.id.Modified, left)
	}
	return e.born >= max(f.id.Born, left)
}
