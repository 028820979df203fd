package journal

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk/faultfs"
)

func TestAFullDiskRefusesPutsButStillDrains(t *testing.T) {
	for _, restart := range []bool{false, true} {
		fsys := &faultfs.FS{Space: 20_000}
		j := mustOpen(t, options(fsys, "q"))
		stored := 0
		for put(j, stored, stored+10) == nil {
			stored += 10
		}
		fsys.Space = fsys.Used() // someone else takes the rest
		for range 5 {
			if err := put(j, stored, stored+10); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("a put on a full disk: %v", err)
			}
		}
		if restart {
			_ = j.Close() // it may not find room for a last checkpoint
			j = mustOpen(t, options(fsys, "q"))
		}

		must(t, j.Record(bookmark("sink", 0)...)) // a file sink cannot start without this
		if got := drain(j); stored < 100 || !slices.Equal(got, span(0, stored)) {
			t.Fatalf("drained %d events of %d", len(got), stored)
		}
		must(t, put(j, stored, stored+10))
		must(t, j.Close())
		if got := drain(mustOpen(t, options(fsys, "q"))); !slices.Equal(got, span(stored, stored+10)) {
			t.Errorf("after a restart it holds %v", got)
		}
	}
}

func TestAFileIsNeverSyncedOrWrittenAfterItsSyncFailed(t *testing.T) {
	fsys := new(faultfs.FS)
	j := mustOpen(t, options(fsys, "q"))
	must(t, put(j, 0, 3))
	failed := j.writer.file
	failures := 0
	fsys.Fault = func(operation, _ string) error {
		if operation == "sync" && failures == 0 {
			failures++
			return syscall.EIO
		}
		return nil
	}
	if err := put(j, 3, 6); !errors.Is(err, syscall.EIO) {
		t.Fatalf("a put whose fsync failed: %v", err)
	}
	must(t, put(j, 3, 6))
	if j.writer.file == failed {
		t.Error("the file is still in use")
	}
	if got := drain(j); !slices.Equal(got, span(0, 6)) {
		t.Errorf("it holds %v", got)
	}
}

func TestDiskUseFollowsTheBacklog(t *testing.T) {
	t.Parallel()
	fsys := new(faultfs.FS)
	o := options(fsys, "q")
	o.Capacity = pipeline.Size{Events: 1 << 20, Bytes: 1 << 20}
	o.SegmentBytes = 0
	j := mustOpen(t, o)
	const floor = 256<<10 + 4<<10 // the spare, and a segment with only a checkpoint
	for n, passed := 0, int64(0); passed < 10*o.Capacity.Bytes || j.writer.written() < shrinkBytes; n += 1000 {
		must(t, put(j, n, n+1000))
		passed += j.Backlog().Bytes
		take, _ := takeSome(j, 1000)
		take.Commit(nil)
		if fsys.Used() > floor+2*j.options.SegmentBytes {
			t.Fatalf("an empty journal uses %d bytes", fsys.Used())
		}
	}
	for deadline := time.Now().Add(time.Minute); fsys.Used() > floor; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("an idle journal uses %d bytes", fsys.Used())
		}
	}
}

func TestOpeningReadsOnlyTheLastSegment(t *testing.T) {
	sound := readAll(t, filled(t))
	var segments []string
	for name := range sound {
		if strings.HasSuffix(name, ".seg") {
			segments = append(segments, name)
		}
	}
	slices.Sort(segments)
	for _, name := range segments[:len(segments)-1] {
		sound[name] = string(make([]byte, len(sound[name])))
	}
	j := mustOpen(t, options(filesystem(t, sound, "", nil), "q"))
	if count, suspect := readBookmark(j, "sink"); len(segments) < 4 || j.Backlog().Events != 170 || count != 30 || suspect {
		t.Errorf("the backlog is %+v, and the bookmark %d, suspect %v", j.Backlog(), count, suspect)
	}
}
