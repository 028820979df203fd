package journal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

func TestEventsOutliveTheRemovalOfTheOpenSegment(t *testing.T) {
	for name, notice := range map[string]func(*testing.T, *Journal){
		"a put":   func(t *testing.T, j *Journal) { must(t, put(j, 3, 3)) },
		"a check": func(t *testing.T, j *Journal) { must(t, j.Verify()) },
		"a stop":  func(*testing.T, *Journal) {},
		"a take": func(t *testing.T, j *Journal) {
			take, err := j.Take(noWait, pipeline.Size{Events: 10, Bytes: 1 << 20})
			must(t, err)
			take.Rollback()
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(disk.OS, filepath.Join(t.TempDir(), "journal"))
			j := mustOpen(t, o)
			must(t, put(j, 0, 3))
			must(t, os.RemoveAll(o.Dir))
			notice(t, j)
			must(t, j.Close())

			read := 0
			unreadable, err := mustOpen(t, o).Scan(func(Entry) error { read++; return nil })
			if lost := j.Backlog().Lost; err != nil || read != 3 || unreadable != nil || lost != 0 {
				t.Errorf("%d events were read back, %d counted as lost, and %v are unreadable: %v", read, lost, unreadable, err)
			}
		})
	}
}

func TestTheEventsOfARemovedOlderSegmentAreCountedAsLost(t *testing.T) {
	o := options(disk.OS, t.TempDir())
	j := mustOpen(t, o)
	must(t, put(j, 0, 100)) // which fills a segment
	must(t, put(j, 100, 103))
	must(t, os.Remove(j.writer.path(j.segments[0].name())))
	must(t, j.Verify())
	if backlog := j.Backlog(); backlog.Lost != 100 || backlog.Events != 3 {
		t.Errorf("the backlog is %+v", backlog)
	}
}
