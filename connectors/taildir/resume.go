package taildir

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
)

// resume continues a file from Flume's position p. written is when Flume wrote the position.
func (t *tailer) resume(path string, p position, written int64) {
	e, found := t.findInode(path, uint64(p.Inode), written)
	if !found {
		t.env.Log.Warn("a file that Flume was reading is gone; any lines after the offset are lost", "path", path, "offset", p.Pos)
		return
	}
	if t.byFileID[e.fileID] != nil { // listed twice
		return
	}
	f := t.findSaved(e.path, e.status)
	if f != nil && (!f.id.Head.foundIn(e.path) || !f.id.Tail.foundIn(e.path)) {
		t.retire(f) // its content went while Flume was in charge
		f = nil
	}
	// What Sluice read before Flume wrote is still there, so the file has only grown.
	grown := f != nil && f.started() && f.id.Modified <= written
	if !grown || p.Pos > e.size {
		if duplicate, copied := t.findCopySince(e, p.Pos, written); copied && f == nil {
			e = duplicate
		} else if !canResume(e, p.Pos, written) {
			t.env.Log.Warn("a file no longer fits Flume's position, so it counts as truncated", "path", e.path, "offset", p.Pos)
			p.Pos = 0
		}
	}
	if f == nil {
		f = t.add(path, e.path, e.status)
	}
	f.id.Path = name(path)
	f.id.Home = name(resolve(path))
	f.id.Matched = written
	f.id.RotatedAt = 0
	t.bind(f, e.path, e.status)
	if p.Pos > f.origin.Next() {
		f.id.Modified = min(e.modified, written)
		t.skipTo(f, p.Pos)
	}
}

// findInode looks for the file that had an inode and a path at a certain time, under any name in that directory.
func (t *tailer) findInode(path string, inode uint64, at int64) (entry, bool) {
	path = resolve(path)
	if st, err := statPath(path); err == nil && st.regular && st.inode == inode {
		return entry{path, st}, st.born <= at
	}
	for _, e := range t.list(filepath.Dir(path)) {
		if e.inode == inode {
			// With no birth time, only its name tells a renamed file from a new one that has got the inode.
			return e, e.born <= at && (e.born != 0 || strings.HasPrefix(e.path, stem(path)))
		}
	}
	return entry{}, false
}

// canResume reports whether an offset that was right at the time at still seems right. Flume stops in the middle of a
// line only at the end of a file, so any other offset must be beside a line end.
func canResume(e entry, offset, at int64) bool {
	if offset > e.size {
		return false
	}
	handle, err := openRegular(e.path)
	if err != nil {
		return true // its turn reports that
	}
	defer handle.Close()
	around, err := readAt(handle, make([]byte, 2), max(offset-1, 0))
	return err != nil || offset == 0 || offset == e.size || e.modified < at || bytes.ContainsAny(around, "\r\n")
}

// findCopySince returns the first copy that rotation made of e after a certain time, if e was then truncated.
func (t *tailer) findCopySince(e entry, offset, since int64) (entry, bool) {
	candidates := slices.Clone(t.withPrefix(e.path))
	oldestFirst(candidates)
	for _, c := range candidates {
		made := c.born > since || c.born == 0 && c.modified > since && !canResume(e, offset, since)
		if made && rotationSuffix.MatchString(c.path[len(e.path):]) && t.byFileID[c.fileID] == nil &&
			canResume(c, offset, since) && !fingerprintBefore(c.path, max(offset, min(c.size, fingerprintSize))).foundIn(e.path) {
			return c, true
		}
	}
	return entry{}, false
}
