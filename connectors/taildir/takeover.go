package taildir

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// takeover holds Flume's positions while they are being applied.
type takeover struct {
	waiting []position // positions whose directories are not available yet
	digest  []byte     // of all its positions
	written int64
	since   time.Time
}

// takeOver moves the files forward to where Flume left them, before the first scan. It reports whether there is a
// handover_file. Positions that were taken over or handed back before are stale, and are not used again.
func (t *tailer) takeOver() (found bool, err error) {
	from, err := readPositionFile(string(t.HandoverFile))
	if from == nil {
		return false, err
	}
	own, _ := t.partition(from.positions)
	if bytes.Equal(t.in.Origin(startedKey).State(), digest(own)) {
		return true, nil
	}
	if !from.whole {
		t.env.Log.Warn("handover_file is empty or cut short, so lines of the files that it does not list may be repeated",
			"path", t.HandoverFile, "entries", len(from.positions))
	}
	t.flume = takeover{waiting: own, digest: digest(own), written: from.written, since: time.Now()}
	t.resumeWaiting()
	for _, f := range t.files {
		if from.whole && !f.bound && !f.retired {
			t.dropIfFlumeRead(f, from.written)
		}
	}
	t.noteTakenOver()
	t.env.Log.Info("took over Flume's positions", "path", t.HandoverFile, "files", len(own))
	return true, nil
}

// resumeWaiting uses each waiting position whose file can be looked for.
func (t *tailer) resumeWaiting() {
	t.flume.waiting = slices.DeleteFunc(t.flume.waiting, func(p position) bool {
		path := t.patterns.asSelected(p.File)
		_, err := statPath(path)
		if err != nil && (!isNotExist(err) || len(t.list(filepath.Dir(path))) == 0 && time.Since(t.flume.since) < forgetAfter) {
			return false
		}
		t.resume(path, p, t.flume.written)
		return true
	})
}

// noteTakenOver records the take-over as done once no position waits. Until then, a restart repeats it.
func (t *tailer) noteTakenOver() {
	if len(t.flume.waiting) == 0 {
		t.in.Origin(startedKey).SetState(t.flume.digest)
	}
}

func digest(positions []position) []byte {
	var sum uint64 // a sum does not depend on the order
	for _, p := range positions {
		sum += xxh3.Hash(fmt.Append(nil, p.Inode, p.Pos))
	}
	return fmt.Append(nil, sum)
}

// dropIfFlumeRead handles a generation of an earlier run that Flume does not list. If it was rotated away while Flume
// was running, Flume has read it and the generations after it.
func (t *tailer) dropIfFlumeRead(f *file, written int64) {
	if f.id.Matched >= written || f.id.RotatedAt >= written {
		return // Sluice has run since
	}
	f.id.RotatedAt = 0
	f.save()
	st, err := statPath(f.path())
	rotatedAway := err != nil || st.withoutDevice() != f.status.fileID
	if f.id.Matched != 0 && rotatedAway && !t.mayReturn(f) {
		t.retire(f)
	}
}
