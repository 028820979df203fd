package taildir

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// restart handles a file that was truncated or overwritten: what it holds now is a new generation. The old one
// goes on in its copy, if rotation has left one.
func (t *tailer) restart(ctx context.Context, f *file) error {
	st, err := statOpen(f.handle)
	if err != nil {
		f.err, f.retry = err, t.scans+1
		return nil
	}
	t.env.Metrics.Counter("truncations").Add(1)
	t.env.Log.Info("a file was truncated; reading it from its start", "path", f.path(), "offset", f.splitter.Offset())

	duplicate, found := t.findCopy(f)
	next := t.add(f.path(), f.location(), st)
	next.scan, next.rotated, next.id.Matched = f.scan, f.rotated, f.id.Matched
	next.handle, f.handle, t.opened[next] = f.handle, nil, true
	delete(t.opened, f)

	if found {
		f.splitter.Reset(f.splitter.Offset())
		f.rotated, f.caughtUp, f.id.Matched = true, unread, 0
		t.place(f, duplicate.path, duplicate.status)
		return nil
	}
	out := output{t: t, f: f}
	f.splitter.Finish(out.batch())
	f.retired = true // keeps the watcher away during the send
	if out.send(ctx); out.err != nil {
		return out.err
	}
	t.abandon(f, f.size, "was truncated")
	return nil
}

// findCopy returns the newest file beside f that has a name like f's and holds what was read from f.
// If a pattern matches that file too, it takes it off the list: it is not to be read from its start.
func (t *tailer) findCopy(f *file) (entry, bool) {
	if f.id.Head.End == 0 {
		return entry{}, false
	}
	delete(t.listings, f.dir())
	candidates := slices.Clone(t.withPrefix(stem(f.location())))
	oldestFirst(candidates)
	for _, e := range slices.Backward(candidates) {
		known := t.byNode[e.node]
		if known != nil && known.started() || !f.id.Head.foundIn(e.path) {
			continue
		}
		if e.modified >= f.id.Modified && f.id.Tail.foundIn(e.path) {
			if known != nil {
				t.retire(known)
			}
			return e, true
		}
		// Reading went on between the copying and the truncation, so all of the copy has been sent.
		if e.size < f.id.Tail.End && known != nil && known.newcomer {
			known.observe(e.status)
			t.skipToEnd(known)
		}
	}
	return entry{}, false
}

// mayBeCopy reports whether the open file f looks like the copy that rotation makes of another before truncating
// it. Until that is settled, reading f could repeat lines.
func (t *tailer) mayBeCopy(f *file) bool {
	from := max(f.status.size-markSize, 0)
	data, err := readAt(f.handle, t.buffer[:f.status.size-from], from)
	if err != nil || len(data) == 0 {
		return false
	}
	end := newMark(data, from)
	return slices.ContainsFunc(t.files, func(other *file) bool {
		if other.retired || other.id.Matched == 0 || !other.started() ||
			len(f.location()) <= len(other.location()) || !strings.HasPrefix(f.location(), stem(other.location())) {
			return false
		}
		return end.foundIn(other.location()) || !other.id.Tail.foundIn(other.location())
	})
}

// stem returns what the names of a file's copies start with.
func stem(path string) string {
	if extension := filepath.Ext(path); extension != filepath.Base(path) {
		return strings.TrimSuffix(path, extension)
	}
	return path
}
