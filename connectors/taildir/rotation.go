package taildir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// forgetAfter is how long a quiet file is watched under a name that no pattern matches. It is also how long a
	// position waits for a directory that may not be mounted yet.
	forgetAfter = time.Hour
	// clockLag is how far the times on files may be behind the clock.
	clockLag = 20 * time.Millisecond
)

// followUnmatched keeps up with a file that no pattern matches now.
func (t *tailer) followUnmatched(f *file) {
	if f.id.Matched != 0 {
		f.id.RotatedAt = f.id.Matched
		f.rotated = true
		f.changed = time.Now()
		f.id.Matched = 0
		f.save()
	}
	if f.handle != nil {
		f.refresh()
	}
	if (f.handle == nil || !f.status.deleted) && t.locate(f) {
		if t.mayForget(f) {
			t.retireOrMove(f)
		}
		return
	}
	switch {
	case f.missingSince.IsZero(): // a scan can miss a file that is being renamed, so once is not enough
		f.missingSince = time.Now()
	case f.handle == nil:
		if gone := time.Since(f.missingSince); gone >= forgetAfter || gone >= t.RotateWait && t.goneForGood(f) {
			t.abandon(f, "is gone")
		}
	case t.DeletedTimeout > 0 && f.status.deleted && f.behind() && time.Since(f.missingSince) >= t.DeletedTimeout:
		t.abandon(f, "was deleted, and deleted_timeout has passed")
	}
}

// mayForget reports whether a file that no pattern matches has been watched for long enough.
func (t *tailer) mayForget(f *file) bool {
	if !f.quietFor(forgetAfter) || f.behind() || f.rotated || f == t.reading || f.origin.Safe() < f.origin.Next() {
		return false
	}
	// If a pattern would match its compressed copy, f must be remembered so that the copy is recognized.
	return f.compressed() || !t.patterns.selectsCompressed(f.location())
}

// goneForGood reports whether there is no point in waiting for a missing file, or for a copy of it.
func (t *tailer) goneForGood(f *file) bool { return !t.mayReturn(f) && !t.awaitsArchive(f) }

// mayReturn reports whether a missing file's directory seems to be only temporarily unavailable.
func (t *tailer) mayReturn(f *file) bool {
	_, err := statPath(f.location())
	return err != nil && !isNotExist(err) || !f.bound && len(t.list(f.dir())) == 0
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
	case f.bound && e.fileID == f.status.fileID:
		if e.path != f.location() {
			f.id.Location = name(resolve(e.path))
			f.save()
		}
		f.missingSince = time.Time{}
		if e.modified > f.status.modified || e.size >= f.status.size { // a listing can be older than the status
			f.observe(e.status)
		}
	case !f.bound && e.withoutDevice() == f.status.fileID && t.byFileID[e.fileID] == nil && t.findSaved(e.path, e.status) == f:
		t.bind(f, resolve(e.path), e.status)
		f.rotated = true
	default:
		return false
	}
	return true
}

// list returns the regular files of a directory, in order of name. The answer is kept until the next scan.
func (t *tailer) list(dir string) []entry {
	if known, found := t.listings[dir]; found {
		return known.entries
	}
	// A rotation that is under way renames files between the two steps of a listing.
	const attempts = 3
	var l listing
	for range attempts {
		var whole bool
		l, whole = listOnce(dir)
		if whole {
			break
		}
	}
	t.listings[dir] = l
	return l.entries
}

// listOnce also reports whether each name was still there when it was looked at.
func listOnce(dir string) (l listing, whole bool) {
	l.began = time.Now()
	whole = true
	names, _ := os.ReadDir(dir) // a file in a directory that cannot be listed stays missing
	for _, n := range names {
		if !n.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dir, n.Name())
		st, err := statPath(path)
		if err == nil {
			l.entries = append(l.entries, entry{path, st})
		}
		whole = whole && !isNotExist(err)
	}
	return l, whole
}

// listing is what a directory held at some time.
type listing struct {
	entries []entry
	began   time.Time
}

// dropStaleListing makes the next listing of dir a fresh one, if names have come or gone since the last.
func (t *tailer) dropStaleListing(dir string) {
	if st, err := statPath(dir); err != nil || time.Unix(0, st.modified).Add(clockLag).After(t.listings[dir].began) {
		delete(t.listings, dir)
	}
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
