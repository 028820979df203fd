package taildir

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// saveQuietEvery is how often the identity of a quiet file is saved. That keeps its saved times later than those of its
// forgotten generations, which would otherwise look new.
const saveQuietEvery = forgetAfter / 4

// entry is a regular file under one of its names.
type entry struct {
	path string
	status
}

// older orders files by birth, or else by their last change.
func older(bornA, modifiedA, bornB, modifiedB int64) int {
	return cmp.Or(cmp.Compare(bornA, bornB), cmp.Compare(modifiedA, modifiedB))
}

func oldestFirst(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(older(a.began(), a.modified, b.began(), b.modified), cmp.Compare(a.path, b.path))
	})
}

// began estimates when an entry's content was created. For a compressed file, that is earlier than the file's birth
// time.
func (e entry) began() int64 {
	if inputfile.HasCompressedName(e.path) {
		return min(e.born, e.modified-int64(clockLag))
	}
	return e.born
}

// scan finds the files that match, and what has become of those that no longer do.
func (t *tailer) scan() {
	t.scans++
	t.scanned = time.Now()
	clear(t.problems)
	clear(t.listings)

	fresh := map[fileID]entry{}
	for _, pattern := range t.patterns.include {
		found := false
		paths := glob(pattern, t.problem)
		if len(t.flume.waiting) > 0 { // after the glob, so that nothing that it found counts as new
			t.resumeWaiting()
			t.noteTakenOver()
		}
		for _, path := range paths {
			if !t.patterns.admits(path) {
				continue
			}
			st, err := statPath(path)
			if err != nil && !isNotExist(err) {
				t.problem(path, err)
			}
			if err == nil && st.regular {
				found = true
				if e := (entry{path, st}); !t.recognize(e) && fresh[e.fileID].path == "" {
					fresh[e.fileID] = e
				}
			}
		}
		if !found && !t.warned[pattern] {
			t.warned[pattern] = true
			t.env.Log.Warn("no file matches the pattern; for all files of a directory, end it with /*", "pattern", pattern)
		}
	}

	for _, f := range t.files {
		if !f.retired && f.scan != t.scans {
			t.followUnmatched(f)
		}
	}
	for _, f := range t.files {
		if !f.retired && (f.id.RotatedAt != 0 || !f.missingSince.IsZero()) {
			t.adoptMissed(f, fresh)
		}
	}
	t.discover(slices.Collect(maps.Values(fresh)))
	t.closeOverLimit()
	t.openAhead()
	t.reportStatus()
}

func (t *tailer) problem(path string, err error) { t.problems[path] = err }

// recognize reports whether a matching entry is a known generation, and if so updates that generation.
func (t *tailer) recognize(e entry) bool {
	f := t.byFileID[e.fileID]
	if f == nil && len(t.unbound[e.withoutDevice()]) > 0 {
		f = t.findSaved(e.path, e.status)
	}
	if f == nil || f.scan == t.scans {
		return f != nil
	}
	if !f.bound || f.path() != e.path || f.id.Matched == 0 {
		location := resolve(e.path)
		f.rotated = location != f.location()
		f.id.Path = name(e.path)
		f.id.Matched = t.scanned.UnixNano()
		f.changed = time.Now()
		f.id.Home = name(location)
		f.id.RotatedAt = 0
		f.searchBegan = time.Time{}
		t.bind(f, location, e.status)
	}
	f.scan = t.scans
	f.id.Matched = t.scanned.UnixNano()
	f.missingSince = time.Time{}
	f.observe(e.status)
	if !f.behind() {
		f.id.Unchanged = t.scanned.Add(-clockLag).UnixNano()
		if t.scanned.Sub(f.saved) >= saveQuietEvery {
			f.save()
		}
	}
	return true
}

// discover starts following the entries that are new.
func (t *tailer) discover(entries []entry) {
	oldestFirst(entries)
	for _, e := range entries {
		if t.byFileID[e.fileID] != nil { // found meanwhile under another of its names
			continue
		}
		f := t.add(e.path, resolve(e.path), e.status)
		f.scan = t.scans
		f.appearedLate = t.scans > 1
	}
}

// resolve returns path without symbolic links. Rotation happens in the directory of a link's target.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// reportStatus brings health and gauges up to date.
func (t *tailer) reportStatus() {
	problems := maps.Clone(t.problems)
	var files, unreadBytes, deletedBytes int64
	for _, f := range t.files {
		if f.retired {
			continue
		}
		files++
		unreadBytes += max(f.length()-max(f.splitter.Consumed(), f.searched), 0)
		if f.handle != nil && f.status.deleted {
			deletedBytes += f.status.size
		}
		if err := cmp.Or(f.err, f.idleErr); err != nil {
			problems[f.path()] = err
		}
	}
	t.env.Metrics.Gauge("files").Store(files)
	t.env.Metrics.Gauge("open_files").Store(int64(len(t.opened)))
	t.env.Metrics.Gauge("unread_bytes").Store(unreadBytes)
	t.env.Metrics.Gauge("deleted_bytes").Store(deletedBytes)

	for path := range t.reported {
		if problems[path] == nil {
			t.env.Health.Report(fmt.Sprintf("reading %q", path), nil)
		}
	}
	for path, err := range problems {
		t.env.Health.Report(fmt.Sprintf("reading %q", path), err)
	}
	t.reported = problems
}
