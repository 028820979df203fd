package taildir

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// handingBack lets sources share a handover_file.
var handingBack sync.Mutex

// handBack writes the safe positions to the handover_file, once reading has ended for good.
func (t *tailer) handBack() error {
	t.in.Settle()
	t.scan() // Flume uses an entry only if the name is still the file's

	handingBack.Lock()
	defer handingBack.Unlock()
	old, err := readPositionFile(string(t.HandoverFile))
	if err != nil {
		return err
	} else if old == nil {
		old = new(positionFile)
	}
	replaced, others := t.partition(old.positions)
	spelling := map[string]string{} // Flume compares paths as text
	for _, p := range replaced {
		spelling[filepath.Dir(t.patterns.asSelected(p.File))], _ = filepath.Split(p.File)
	}
	own := t.safePositions()
	for i, p := range own {
		if dir, known := spelling[filepath.Dir(p.File)]; known {
			own[i].File = dir + filepath.Base(p.File)
		}
	}
	content := encodePositions(slices.Concat(others, own, t.flume.waiting))
	if err := inputfile.Replace(resolve(string(t.HandoverFile)), content); err != nil {
		return fmt.Errorf("handover_file %q is out of date, so Flume would repeat lines: %w", t.HandoverFile, err)
	}
	t.flume.digest = digest(own)
	t.noteTakenOver()
	return nil
}

// partition separates the positions of this source's files from those of other files.
func (t *tailer) partition(positions []position) (own, others []position) {
	for _, p := range positions {
		if t.patterns.asSelected(p.File) != "" {
			own = append(own, p)
		} else {
			others = append(others, p)
		}
	}
	return own, others
}

// safePositions returns the safe position of each file that Flume would find.
func (t *tailer) safePositions() (positions []position) {
	for _, f := range t.files {
		p := position{int64(f.id.Inode), f.origin.Safe(), f.path()}
		switch {
		case f.retired:
		case f.compressed():
			if f.scan == t.scans && p.Pos >= f.length() {
				p.Pos = f.status.size // Flume would read its raw bytes
				positions = append(positions, p)
			} else if p.Pos < f.length() {
				t.env.Log.Warn("Flume cannot read the rest of a compressed file; before going back to it, let Sluice catch up",
					"path", f.location())
			}
		case f.scan == t.scans:
			if t.open(f) == nil {
				if matches, err := f.id.matches(f.handle); err == nil && !matches {
					p.Pos = 0 // truncated since its last turn
				}
			}
			positions = append(positions, p)
		case !f.missingSince.IsZero() && t.mayReturn(f):
			if !slices.ContainsFunc(t.flume.waiting, func(newer position) bool { return newer.Inode == p.Inode }) {
				positions = append(positions, p)
			}
		case p.Pos < f.status.size:
			t.env.Log.Warn("Flume would not read the rest of a rotated file; before going back to it, let Sluice catch up",
				"path", f.location(), "bytes", f.status.size-p.Pos)
		}
	}
	return positions
}
