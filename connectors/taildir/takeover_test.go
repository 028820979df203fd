package taildir

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	positionsName = "../positions.json"
	handover      = "handover_file = 'positions.json'\n"
)

// at returns the entry that Flume writes for a file.
func (f files) at(name string, pos int) string {
	return fmt.Sprintf(`{"inode":%d,"pos":%d,"file":%q}`, f.status(name).inode, pos, f.path(name))
}

func array(entries ...string) string { return "[" + strings.Join(entries, ",") + "]" }

// flumeStops writes the position file, later than what came before and earlier than what comes next.
func (f files) flumeStops(entries ...string) {
	f.tick()
	f.overwrite(positionsName, array(entries...))
	f.tick()
}

func (f files) positions() string {
	content, err := os.ReadFile(f.path(positionsName))
	f.must(err)
	return string(content)
}

// expectPositions takes the entries in any order.
func (f files) expectPositions(entries ...string) {
	f.t.Helper()
	got := f.positions()
	entries = slices.SortedFunc(slices.Values(entries), func(a, b string) int { return strings.Index(got, a) - strings.Index(got, b) })
	if got != array(entries...) {
		f.t.Fatalf("the position file holds\n%s\nwant\n%s", got, array(entries...))
	}
}

// crashAfter runs the source, and leaves what it saved and the position file as a kill would.
func (r *rig) crashAfter(work func()) {
	stale := r.positions()
	r.start()
	work()
	seen := r.in.Origin(startedKey).State()
	r.stop()
	r.in.Origin(startedKey).SetState(seen)
	r.overwrite(positionsName, stale)
}

func handoverTest(t *testing.T, keys string, test func(r *rig)) {
	withAndWithoutBirths(t, func(t *testing.T) {
		r := newRig(t, handover+keys)
		test(r)
		r.finish()
	})
}

func TestSwitchingBackAndForth(t *testing.T) {
	handoverTest(t, logs+"start_at = 'end'\nrotate_wait = '10ms'", func(r *rig) {
		r.write("a.log", "flume\none\n")
		r.flumeStops(r.at("a.log", 6))
		r.write("b.log", "new\n")
		r.drain("one", "new")
		r.expectPositions(r.at("a.log", 10), r.at("b.log", 4))

		r.write("a.log", "flume\ntwo\nhalf")
		r.write("c.log", "flume\n")
		r.flumeStops(r.at("a.log", 16), r.at("b.log", 4), r.at("c.log", 6))
		r.start()
		r.expect("two")
		r.stop()
		r.expectPositions(r.at("a.log", 20), r.at("b.log", 4), r.at("c.log", 6))
		r.drain("half")
	})
}

func TestChangesBetweenFlumeAndSluice(t *testing.T) {
	for name, c := range map[string]struct {
		change func(r *rig)
		want   []string
	}{
		"rotated twice": {func(r *rig) {
			r.rename("a.log", "a.log.2")
			r.write("a.log.1", "between\n")
			r.tick()
			r.write("a.log", "fresh\n")
		}, []string{"rest", "between", "fresh"}},
		"copied and truncated": {func(r *rig) {
			r.write("a.log.1", "flume\nrest\n")
			r.overwrite("a.log", "longer than before\n")
		}, []string{"rest", "longer than before"}},
		"shorter":         {func(r *rig) { r.overwrite("a.log", "a\n") }, []string{"a"}},
		"grown back":      {func(r *rig) { r.overwrite("a.log", "longer than before\n") }, []string{"longer than before"}},
		"made anew":       {func(r *rig) { r.remove("a.log"); r.write("a.log", "longer than before\n") }, []string{"longer than before"}},
		"inode elsewhere": {func(r *rig) { r.remove("a.log"); r.write("b.log", "12345\nb\n") }, []string{"12345", "b"}},
	} {
		for _, pattern := range []string{"*.log", "*.log*"} {
			t.Run(name+" "+pattern, func(t *testing.T) {
				handoverTest(t, "paths = ['logs/"+pattern+"']", func(r *rig) {
					r.write("a.log", "flume\nrest\n")
					r.flumeStops(r.at("a.log", 6))
					c.change(r)
					r.drainInOrder(c.want...)
				})
			})
		}
	}
}

func TestFileBornAfterFlumeStoppedIsNotTheOneItRead(t *testing.T) {
	r := newRig(t, handover+logs)
	r.flumeStops()
	stopped, err := os.Stat(r.path(positionsName))
	r.must(err)
	r.write("a.log", "alike\nrest\n")
	r.overwrite(positionsName, array(r.at("a.log", 6)))
	r.must(os.Chtimes(r.path(positionsName), stopped.ModTime(), stopped.ModTime()))
	if r.status("a.log").born == 0 {
		r.drain("rest") // nothing tells the two apart
	} else {
		r.drain("alike", "rest")
	}
}

func TestLineThatFlumeSentUnfinishedIsNotRepeated(t *testing.T) {
	handoverTest(t, logs, func(r *rig) {
		r.write("a.log", "flume\nhalf")
		r.flumeStops(r.at("a.log", 10))
		r.drain()
		r.write("a.log", "more")
		r.flumeStops(r.at("a.log", 14))
		r.write("a.log", "rest\n")
		r.drain("rest")
	})
}

func TestStaleFileIsIgnoredAfterACrash(t *testing.T) {
	handoverTest(t, logs, func(r *rig) {
		r.write("grows.log", "flume\none\n")
		r.write("cut.log", "flume\n")
		r.flumeStops(r.at("grows.log", 6), r.at("cut.log", 6))
		r.crashAfter(func() { r.expect("one") })
		r.write("grows.log", "two\n")
		r.overwrite("cut.log", "alike\nthree\n")
		r.drain("two", "alike", "three")
	})
}

func TestFlumeThatStartedFromAStaleFileMovesNothingBack(t *testing.T) {
	handoverTest(t, logs, func(r *rig) {
		r.write("a.log", "flume\none\ntwo\n")
		r.flumeStops(r.at("a.log", 6))
		r.crashAfter(func() { r.expect("one", "two") })
		r.write("a.log", "three\n")
		r.flumeStops(r.at("a.log", 10))
		r.drain("three")
	})
}

func TestRotationUnderFlumeIsNotReadAgain(t *testing.T) {
	for name, rotate := range map[string]func(r *rig){
		"renamed": func(r *rig) { r.rename("a.log", "a.log.2") },
		"copied":  func(r *rig) { r.write("a.log.2", "one\nflume\n") },
	} {
		t.Run(name, func(t *testing.T) {
			handoverTest(t, logs, func(r *rig) {
				r.write("a.log", "one\n")
				r.drain("one")
				r.write("a.log", "flume\n")
				rotate(r)
				r.write("a.log.1", "flume again\n")
				r.overwrite("a.log", "and again\ntwo\n")
				r.flumeStops(r.at("a.log", 10))
				r.drain("two")
				if len(r.in.losses) > 0 {
					r.t.Errorf("counted as lost: %q", r.in.losses)
				}
			})
		})
	}
}

func TestDamagedPositionFileSkipsNothing(t *testing.T) {
	r := newRig(t, handover+logs+`start_at = "end"`)
	r.write("a.log", "flume\none\n")
	r.write("b.log", "again\n")
	r.overwrite(positionsName, "["+r.at("a.log", 6)+","+r.at("b.log", 6)[:20])
	r.drain("one", "again")
	r.awaitLog("empty or cut short")

	r.write("a.log", "two\n")
	r.rename("a.log", "a.log.1")
	r.overwrite(positionsName, "")
	r.drain("two")
	r.expectPositions(r.at("b.log", 6))
}

func TestMissingPositionFileIsMadeAtTheStop(t *testing.T) {
	r := newRig(t, handover+logs+`start_at = "end"`)
	r.write("a.log", "skipped\n")
	r.drain()
	r.expectPositions(r.at("a.log", 8))
}

func TestFlumesPositionWaitsForAMissingDirectory(t *testing.T) {
	handoverTest(t, `paths = ["logs/**/*.log"]`, func(r *rig) {
		r.write("mount/a.log", "flume\none\n")
		left := r.at("mount/a.log", 6)
		r.flumeStops(left)
		r.rename("mount", "../away")
		r.drain()
		r.expectPositions(left)
		r.write("other.log", "two\n")
		r.start()
		r.expect("two")
		r.rename("../away", "mount")
		r.expect("one")
	})
}
