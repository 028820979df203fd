package taildir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// rotationSuffix is what rotation adds to a name: a number or a date.
var rotationSuffix = regexp.MustCompile(`^[._-][0-9][0-9T._-]*$`)

// adoptMissed starts following two kinds of file that no scan has seen: later generations that were rotated away as
// well, and compressed files that may hold the rest of f. It skips the files in fresh, which the patterns match.
func (t *tailer) adoptMissed(f *file, fresh map[fileID]entry) {
	seeking := f.id.RotatedAt != 0
	t.adopt(f, fresh, !f.missingSince.IsZero(), func(e entry) bool { return seeking && f.precedes(e) })
	if !seeking {
		return
	}
	if f.searchBegan.IsZero() { // a listing can miss a file that is being renamed, so once is not enough
		f.searchBegan = time.Now()
	} else if time.Since(f.searchBegan) >= t.RotateWait {
		f.id.RotatedAt = 0
		f.save()
	}
}

// adoptCopies starts following the copies that copy-and-truncate rotation has made of the open file f since it was last
// read, and reports whether it found any. gone says that f has no plain copy, so that its content may be in a
// compressed file.
func (t *tailer) adoptCopies(f *file, gone bool) (found bool) {
	since := max(f.id.Modified, f.id.Unchanged)
	if !f.started() && f.id.Size > 0 {
		since-- // a copy with that very time holds lines that were seen and not read
	}
	before := len(t.files)
	t.adopt(f, nil, gone, func(e entry) bool {
		if e.modified <= since || e.size == 0 && !inputfile.HasCompressedName(e.path) {
			return false
		}
		end := fingerprintBefore(e.path, e.size)
		return end.End == 0 || !f.contains(end) // a copy of what the file still holds is a mere backup
	})
	return len(t.files) > before
}

// adopt follows the files beside f that are named like its generations and were missed, oldest first.
// If f is gone, it also follows the compressed files that may be copies of it.
func (t *tailer) adopt(f *file, fresh map[fileID]entry, gone bool, missed func(entry) bool) {
	entries := slices.Clone(t.withPrefix(stem(string(f.id.Home))))
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.born, b.born))
	})
	for _, e := range entries {
		if _, matches := fresh[e.fileID]; matches || len(t.unbound[e.withoutDevice()]) > 0 {
			continue
		}
		known := t.byFileID[e.fileID]
		if known != nil && !known.id.Archive.OnlyAsCopy {
			continue
		}
		isMissed := f.isGenerationName(e.path) && !t.patterns.excludes(uncompressedName(e.path)) && missed(e)
		switch {
		case known == nil && isMissed:
			t.addRotated(f, e, archive{})
		case known == nil && gone && f.mayBeIn(e):
			t.addRotated(f, e, archive{Compressed: true, OnlyAsCopy: !t.patterns.selects(e.path)})
		case known != nil && isMissed && known.id.Matched == 0:
			known.id.Path = f.id.Path
			known.caughtUp = unread
			known.setArchive(archive{}, fingerprint{}, fingerprint{})
		}
	}
}

// addRotated starts following a generation of f's log that no pattern matches.
func (t *tailer) addRotated(f *file, e entry, a archive) {
	generation := t.newGeneration(f.path(), e.path, e.status)
	generation.rotated = true
	generation.id.Matched = 0
	if a.Compressed {
		generation.id.setArchive(a, fingerprint{}, fingerprint{})
	}
	t.bind(generation, e.path, e.status)
}

// plainInfix matches a single number, or a text that starts with a date. It does not match in
// "app-2-2026-01-31.log.gz", where the 2 is part of another log's name.
var plainInfix = regexp.MustCompile(`^[-._](\d+$|\d{4}-?\d\d|\d\d-\d\d-\d{4})`)

// isGenerationName reports whether rotation gives such names to f's log: "app.log.2" or "app.log-20260131.gz".
// "app-2.log" could be another log, so it counts only if it is compressed, or if f has got such a name itself.
func (f *file) isGenerationName(path string) bool {
	home := string(f.id.Home)
	hasInfix := func(path string) bool {
		infix, starts := strings.CutPrefix(path, stem(home))
		infix, ends := strings.CutSuffix(infix, home[len(stem(home)):])
		return starts && ends && rotationSuffix.MatchString(infix) && plainInfix.MatchString(infix)
	}
	plain := uncompressedName(path)
	if suffix, found := strings.CutPrefix(plain, home); found && rotationSuffix.MatchString(suffix) {
		return true
	}
	return hasInfix(plain) && (plain != path || hasInfix(f.location()))
}

// mayBeIn reports whether e could be a compressed copy of f.
func (f *file) mayBeIn(e entry) bool {
	return !f.compressed() && inputfile.HasCompressedName(e.path) &&
		notBefore(e.modified, max(f.id.Modified, f.id.Born)-int64(copyTime))
}

// precedes reports whether e was created after f was last seen under its name. The modification time is used where the
// file system records no birth time, and also for a compressed file, which is created long after its content.
func (f *file) precedes(e entry) bool {
	left := f.id.RotatedAt - int64(clockLag)
	if inputfile.HasCompressedName(e.path) {
		return notBefore(e.modified, max(f.id.Modified, left)) && (e.born == 0 || e.born >= left)
	}
	if e.born == 0 {
		return e.modified >= max(f.id.Modified, left)
	}
	return e.born >= max(f.id.Born, left)
}
