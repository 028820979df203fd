package taildir

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPatterns(t *testing.T) {
	r := newRig(t, `
paths = ["logs/**/*.log", "logs/*.{txt,log}", "nothing/*"]
exclude = ["debug-*", "logs/old/**"]`)
	for _, name := range []string{"a.log", "b.txt", "x/y/c.log", "x/d.txt", "x/debug-e.log", "old/f.log", "dir.log/g"} {
		r.write(name, name+"\n")
	}
	r.must(os.Symlink("..", r.path("x/loop")))
	r.must(os.Symlink("a.log", r.path("link.log")))
	r.must(os.Symlink("absent", r.path("dangling.log")))
	r.must(unix.Mkfifo(r.path("pipe.log"), 0o600))
	r.start()
	r.expect("a.log", "b.txt", "x/y/c.log")
	r.write("new/dir/h.log", "later\n")
	r.expect("later")
	if log := r.log(); strings.Count(log, "no file matches") != 1 || !strings.Contains(log, "nothing/*") {
		t.Errorf("want one warning, about nothing/*, in:\n%s", log)
	}
}

func TestEachGroupHasItsOwnNames(t *testing.T) {
	r := newRig(t, `
groups.app = { paths = ["logs/*"], name_regex = 'app(?!-debug).*' }
groups.audit = { paths = ["logs/audit/*", "logs/app.log"], name_regex = '.*\.log' }`)
	for _, name := range []string{"app.log", "app-debug.log", "b.log", "audit/c.log", "audit/app.txt"} {
		r.write(name, name+"\n")
	}
	r.drain("app.log", "audit/c.log")
}

func TestConfigDirectoryIsNotAPattern(t *testing.T) {
	r := newRig(t, "")
	r.write("[a]{b}*/x.log", "")
	p, err := newPatterns(r.path("[a]{b}*"), []string{"*.log"}, nil)
	r.must(err)
	got := glob(p.include[0], func(_ string, err error) { t.Error(err) })
	if want := r.path("[a]{b}*/x.log"); !slices.Equal(got, []string{want}) || !p.selects(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPositionSurvivesAChangeOfPatterns(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\n")
	r.drain("one")
	r.write("a.log", "two\n")
	r.keys = logs + `exclude = ["a.log"]`
	r.drain()
	r.keys = logs
	r.drain("two")
}

func TestStartAtEndAppliesOnlyToTheVeryFirstStart(t *testing.T) {
	r := newRig(t, logs+`start_at = "end"`)
	r.write("a.log", "skipped\n"+banner)
	r.start()
	r.await("the first start", func() bool { return len(r.in.Origins()) == 2 })
	r.write("b.log", "new file\n")
	r.expect("new file")
	r.write("a.log", "end\n")
	r.expect(banner + "end")
	r.stop()
	r.write("c.log", "while stopped\n")
	r.drain("while stopped")

	r = newRig(t, logs+`start_at = "end"`)
	r.drain()
	r.write("a.log", "after an empty start\n")
	r.drain("after an empty start")
}

func TestHalfALineWaitsForItsOtherHalf(t *testing.T) {
	runningAndStopped(t, logs+`rotate_wait = "1ms"`, func(r *rig, meanwhile func(func())) {
		r.write("a.log", "whole\n"+`{"half":`)
		r.start()
		r.expect("whole")
		r.write("b.log", "polled since\n")
		r.expect("polled since")
		meanwhile(func() { r.write("a.log", "1}\nno newline") })
		r.expect(`{"half":1}`)
		meanwhile(func() { r.rename("a.log", "a.old") })
		r.expect("no newline")
	})
}

func TestWindowsFileGivesCleanLines(t *testing.T) {
	r := newRig(t, logs+"rotate_wait = '10ms'")
	r.write("a.log", "\ufeff{\"n\":1}\r\n\r\n{\"n\":2}\r\n{\"n\":3}")
	r.drainInOrder(`{"n":1}`, `{"n":2}`, `{"n":3}`)
	r.drain()
}

func TestDrainEndsThoughAFileKeepsGrowing(t *testing.T) {
	r := newRig(t, logs)
	want := numbered(strings.Repeat("x", 1000), 2*blockSize*blocksPerTurn/1000)
	r.write("a.log", text(want)+"half")
	r.draining = true
	r.startStuck()
	r.awaitMetric("files", 1)
	r.write("a.log", " a line\nlater\n")
	r.unstick()
	r.awaitEnd()
	r.expect(want...)
	r.drain("half a line", "later")
}

func TestThousandsOfFilesShareFewDescriptors(t *testing.T) {
	r := newRig(t, logs+"max_open_files = 16")
	const files = 5000
	want := numbered("file", files)
	for i, line := range want {
		r.write(fmt.Sprint(i, ".log"), line+"\n")
	}
	r.write("0.log", "half")
	r.start()
	r.expect(want...)
	r.awaitMetric("open_files", 16)
	r.write("0.log", " a line\n")
	r.rename("0.log", "0.old")
	r.expect("half a line")
	r.finish()
}

func TestBigFileDoesNotHoldUpOthers(t *testing.T) {
	r := newRig(t, logs)
	big := numbered(strings.Repeat("x", 1000), 3*blockSize*blocksPerTurn/1000)
	r.write("a.log", text(big))
	r.write("b.log", "small\n")
	r.drain(append(big, "small")...)
	if at := slices.Index(r.bodies(), "small"); at > len(big)/2 {
		t.Errorf("the small file came after %d of %d lines", at, len(big))
	}
}

func TestUnreadableFileDoesNotStopOthers(t *testing.T) {
	r := newRig(t, logs)
	r.must(os.Symlink("a.log", r.path("a.log"))) // a loop, which not even root can read
	r.write("b.log", "fine\n")
	r.start()
	r.expect("fine")
	r.awaitLog("too many levels of symbolic links")
	r.put("a.log", "repaired\n")
	r.expect("repaired")
	r.awaitLog("works again")
	r.finish()
}

func TestHeadersAndIDs(t *testing.T) {
	r := newRig(t, logs+"file_header = 'file'\noffset_header = 'at'\nheaders = { service = 'shop' }")
	r.write("a.log", "one\r\n\ntwo\n")
	r.drainInOrder("one", "two")
	base := r.in.Origins()[0].ID()
	for i, offset := range []int64{0, 6} {
		e := r.in.events.At(i)
		got := fmt.Sprintf("%s %s %s", e.Header("service"), e.Header("file"), e.Header("at"))
		if want := fmt.Sprint("shop ", r.path("a.log"), " ", offset); got != want || e.ID() != base.At(offset) {
			t.Errorf("got %q with id %s, want %q with id %s", got, e.ID(), want, base.At(offset))
		}
	}
}

func TestCheckNamesEveryMistake(t *testing.T) {
	s := &source{
		Paths: []string{"[a"}, Exclude: []string{"{b"},
		FileHeader: "x", OffsetHeader: "x", Headers: map[string]string{"x": ""},
	}
	err := s.Check(newRig(t, "").env)
	for _, want := range []string{`"paths": "[a" is not a pattern`, `"exclude": "{b"`, `"file_header"`, `"offset_header"`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s in: %v", want, err)
		}
	}
}
