package taildir

import (
	"os"
	"strings"
	"testing"
)

func TestRenameNeverResetsThePosition(t *testing.T) {
	for _, pattern := range []string{"a.log", "a.log*"} {
		t.Run(pattern, func(t *testing.T) {
			runningAndStopped(t, `paths = ["logs/`+pattern+`"]`, func(r *rig, meanwhile func(func())) {
				r.write("a.log", "one\n")
				r.start()
				r.expect("one")
				meanwhile(func() {
					r.rename("a.log", "a.log.1")
					r.write("a.log.1", "two\n")
					r.write("a.log", "three\n")
				})
				r.expect("two", "three")
				meanwhile(func() {
					r.rename("a.log.1", "a.log.2")
					r.rename("a.log", "a.log.1")
					r.write("a.log.2", "four\n")
					r.write("a.log.1", "five\n")
				})
				r.expect("four", "five")
			})
		})
	}
}

func TestRenamedFileIsWatchedAfterItIsClosed(t *testing.T) {
	r := newRig(t, logs+`rotate_wait = "10ms"`)
	r.write("a.log", "one\nno newline")
	r.start()
	r.expect("one")
	r.rename("a.log", "a.old")
	r.expect("no newline")
	r.awaitMetric("open_files", 0)
	r.write("a.old", "late\n")
	r.expect("late")
	r.rename("a.old", "a.log")
	r.write("a.log", "back\n")
	r.expect("back")
	r.finish()
}

func TestGenerationsThatWereNeverSeenAreRead(t *testing.T) {
	withAndWithoutBirths(t, func(t *testing.T) {
		r := newRig(t, logs)
		r.write("a.log.1", "from before\n")
		r.tick()
		r.write("a.log", "one\n")
		r.drain("one")
		r.rename("a.log.1", "a.log.3")
		r.write("a.log", "two\n")
		r.rename("a.log", "a.log.2")
		r.write("a.log.1", "three\n")
		r.write("a.log.bak", "no generation\n")
		r.write("a.log", "four\n")
		r.drainInOrder("two", "three", "four")
		r.drain()
	})
}

func TestUnseenGenerationIsReadThoughTheReaderMetTheRenameFirst(t *testing.T) {
	withAndWithoutBirths(t, func(t *testing.T) {
		r := newRig(t, logs+"max_open_files = 1")
		r.write("a.log", "a\n")
		r.write("b.log", "one\n")
		r.draining = true // so that no scan comes between
		r.startStuck()
		r.rename("b.log", "b.log.2")
		r.write("b.log.1", "two\n")
		r.unstick()
		r.awaitEnd()
		r.expect("a", "one")
		r.drain("two")
	})
}

func TestOldGenerationGoesFirst(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "")
	r.drain()
	old := numbered(strings.Repeat("x", 1000), 3*blockSize*blocksPerTurn/1000)
	r.write("a.log", text(old))
	r.rename("a.log", "a.old")
	r.write("a.log", "new\n")
	r.drainInOrder(append(old, "new")...)
}

func TestLinkTargetRotatesWhileTheSinkIsStuck(t *testing.T) {
	r := newRig(t, logs)
	want := numbered("first", 200)
	r.write("pod/0.log", text(want))
	r.must(os.Symlink("pod/0.log", r.path("container.log")))
	r.startStuck()
	r.awaitMetric("open_files", 1)
	for i, generation := range []string{"second", "third", "fourth"} {
		r.rename("pod/0.log", "pod/rotated")
		r.remove("pod/rotated")
		r.put("pod/0.log", text(numbered(generation, 200)))
		want = append(want, numbered(generation, 200)...)
		r.awaitMetric("open_files", int64(i+2))
	}
	r.unstick()
	r.expect(want...)
	r.finish()
}

func TestLinkTargetRotatesWhileStopped(t *testing.T) {
	r := newRig(t, logs)
	r.write("pod/0.log", "one\n")
	r.must(os.Symlink("pod/0.log", r.path("container.log")))
	r.drain("one")
	r.write("pod/0.log", "two\n")
	r.rename("pod/0.log", "pod/0.log.20260131-120000")
	r.write("pod/0.log", "three\n")
	r.drainInOrder("two", "three")
}

func TestDeletedFileIsDrainedThenForgotten(t *testing.T) {
	r := newRig(t, logs+"rotate_wait = '10ms'")
	want := append(numbered("line", 500), "no newline")
	content := strings.Join(want, "\n")
	r.write("a.log", content)
	r.startStuck()
	r.awaitMetric("open_files", 1)
	r.remove("a.log")
	r.awaitMetric("deleted_bytes", int64(len(content)))
	r.unstick()
	r.expect(want...)
	for _, gauge := range []string{"files", "open_files", "deleted_bytes"} {
		r.awaitMetric(gauge, 0)
	}
	r.finish()
}

func TestDeletedTimeoutFreesTheSpaceAndCountsTheGap(t *testing.T) {
	r := newRig(t, logs+"deleted_timeout = '10ms'")
	r.write("a.log", text(numbered("busy", 500)))
	r.startStuck()
	r.awaitMetric("open_files", 1)
	r.put("b.log", "never read\n")
	r.awaitMetric("open_files", 2)
	r.remove("b.log")
	r.awaitMetric("lost_bytes", int64(len("never read\n")))
	r.awaitMetric("open_files", 1)
	r.awaitLog("deleted_timeout has passed")
	r.unstick()
	r.expect(numbered("busy", 500)...)
	r.finish()
}

func TestUnreachableFileIsReportedAsAGap(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\nhalf")
	r.write("other", "")
	r.start()
	r.expect("one")
	r.stop()
	r.remove("a.log")
	r.drain()
	r.awaitLog("a gap of at least 4 bytes")
}

func TestPositionWaitsForAMissingDirectory(t *testing.T) {
	r := newRig(t, `paths = ["logs/mount/*.log"]`)
	r.write("mount/a.log", "one\n")
	r.drain("one")
	r.rename("mount", "away")
	r.drain()
	r.rename("away", "mount")
	r.write("mount/a.log", "two\n")
	r.drain("two")
}
