package spooldir

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestDrainReadsOldestFirstAndMarks(t *testing.T) {
	s := newSpool(t)
	s.drop("z.log", "\ufeffone\r\n\r\ntwo")
	s.drop("sub/m.GZ", zipped("three\n")+zipped("four\n"))
	for _, name := range []string{"a.log", ".hidden", ".dir/x", "x.tmp"} {
		s.drop(name, name+"\n")
	}
	s.drop("empty", "")
	setup := s.setup("memory", "recursive = true\nfile_header = 'f'\nbasename_header = 'b'")
	got := agenttest.Drain(t, setup).Received("out")
	s.expectBodies(got, "one", "two", "three", "four", "a.log")
	if h := got[2].Headers; h["f"] != s.path("sub/m.GZ") || h["b"] != "m.GZ" {
		t.Errorf("headers: %q", h)
	}
	s.expectNames(".dir/x", ".hidden", "a.log.COMPLETED", "empty.COMPLETED", "sub/m.GZ.COMPLETED", "x.tmp", "z.log.COMPLETED")
	s.expectBodies(agenttest.Drain(t, setup).Received("out"))
}

func TestEncodingAndTraces(t *testing.T) {
	s := newSpool(t)
	s.drop("a.gz", zipped("\xd6\xd0\n at a\nbad\x81\nlast\n at b"))
	a := agenttest.Drain(t, s.setup("file", "encoding = 'gbk'\nmultiline.continuation = '^ '"))
	s.expectBodies(a.Received("out"), "中\n at a", "last\n at b")
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Body != "bad\x81" {
		t.Errorf("dead letters: %v", letters)
	}
	s.expectNames("a.gz.COMPLETED")
}

func TestDeletesOnlyWhatIsSafeAndTakesTheNameAgain(t *testing.T) {
	s := newSpool(t)
	s.must(os.WriteFile(s.path("young"), []byte("unfinished"), 0o644))
	a, release := s.startHeld(s.setup("memory", "when_done = 'delete'\nmin_age = '30m'"), "a", "same\n")
	s.drop("empty", "")
	s.awaitNames("a", "young")
	release()
	s.awaitNames("young")
	s.drop("a", "same\n")
	got := a.Await("out", 2)
	s.expectBodies(got, "same", "same")
	if got[0].ID == got[1].ID {
		t.Error("two files share an id")
	}
}

func TestFileThatReplacesAnUnmarkedOneIsRead(t *testing.T) {
	s := newSpool(t)
	a, release := s.startHeld(s.setup("memory", "when_done = 'delete'"), "a", "one\n")
	s.drop("a", "two\n")
	release()
	s.awaitNames()
	s.expectBodies(a.Received("out"), "one", "two")
}

func TestRestartGoesOnInTheMiddle(t *testing.T) {
	lines, content := long()
	for name, channel := range map[string]string{"a.log": "memory", "a.gz": "file"} {
		s := newSpool(t)
		content := content
		if name == "a.gz" {
			content = zipped(content)
		}
		a, release := s.startHeld(s.setup(channel, ""), name, content)
		s.stopMidway(a, release)
		s.expectNames(name)
		got := append(a.Received("out"), agenttest.Drain(t, s.setup(channel, "")).Received("out")...)
		s.expectBodies(got, lines...)
		s.expectNames(name + ".COMPLETED")
		last := len(lines) - 1
		if offset := len(strings.Join(lines[:last], "\n")) + 1; got[len(got)-1].ID != got[0].ID.At(int64(offset)) {
			t.Errorf("%s: ids do not follow offsets across the restart", name)
		}
	}
}

func TestBadFilesAreSetAsideAndTheRestGoOn(t *testing.T) {
	s := newSpool(t)
	_, content := long()
	whole := zipped(content)
	s.drop("cut.gz", whole[:len(whole)/2])
	s.drop("empty.gz", "")
	s.drop("plain.gz", "this is not compressed\n")
	s.drop("sum.gz", whole[:len(whole)-8]+"XXXX"+whole[len(whole)-4:])
	s.must(os.Symlink("loop", s.path("loop"))) // not even root can open it
	s.drop("used.COMPLETED", "old\n")
	s.drop("used", "old\n")
	s.drop("good", "good\n")
	setup := s.setup("memory", "")
	setup.Drain = true
	a := agenttest.Start(t, setup)
	if err := a.Wait(); err == nil || !strings.Contains(err.Error(), "was set aside") || a.Metric("drop", "bad_files") != 6 {
		t.Errorf("got %v with %d bad files", err, a.Metric("drop", "bad_files"))
	}
	s.expectBodies(a.Received("out"), "good")
	s.expectNames("cut.gz.BAD", "empty.gz.BAD", "good.COMPLETED", "loop.BAD", "plain.gz.BAD", "sum.gz.BAD", "used.BAD", "used.COMPLETED")

	s.drop("used", "old\n")
	if err := agenttest.Start(t, setup).Wait(); err == nil || !strings.Contains(err.Error(), "completed before") || len(s.names()) != 9 {
		t.Errorf("got %v, and the files %q", err, s.names())
	}
}

func TestRewrittenFileIsSetAside(t *testing.T) {
	lines, content := long()
	for _, when := range []string{"while read", "before it is safe", "while stopped"} {
		s := newSpool(t)
		content := content
		if when == "before it is safe" {
			content = strings.Join(lines[:100], "\n")
		}
		setup := s.setup("memory", "when_done = 'delete'\nmin_age = '0s'")
		a, release := s.startHeld(setup, "a", content)
		var got []agenttest.Event
		if when == "while stopped" {
			s.stopMidway(a, release)
			s.must(os.Truncate(s.path("a"), hashedSize+1))
			got = a.Received("out")
			a = agenttest.Start(t, setup)
		} else {
			s.must(os.Truncate(s.path("a"), hashedSize+1))
			release()
		}
		s.awaitNames("a.BAD")
		s.drop("b", "next\n")
		s.awaitNames("a.BAD")
		got = append(got, a.Received("out")...)
		s.expectBodies(got, append(slices.Clone(lines[:len(got)-1]), "next")...)
		if !strings.Contains(a.Log(), "rewritten after reading began") {
			t.Errorf("%s: the log does not say why", when)
		}
	}
}

func TestFileReplacedWhileStoppedIsReadFromItsStart(t *testing.T) {
	s := newSpool(t)
	_, content := long()
	s.stopMidway(s.startHeld(s.setup("memory", ""), "a", content))
	s.drop("a", "another\n")
	setup := s.setup("memory", "")
	a := agenttest.Start(t, setup)
	s.awaitNames("a.COMPLETED")
	s.expectBodies(a.Received("out"), "another")
	if a.Component("drop").Lost != 1 {
		t.Errorf("the rest of the first file is not counted as lost: %+v", a.Component("drop").Account)
	}
}

func TestFileThatCannotBeMarkedIsReportedAndNotRepeated(t *testing.T) {
	s := newSpool(t)
	s.drop(strings.Repeat("n", 250), "one\n") // too long for a suffix
	setup := s.setup("memory", "")
	setup.Drain = true
	for _, want := range [][]string{{"one"}, nil} {
		a := agenttest.Start(t, setup)
		if err := a.Wait(); err == nil || !strings.Contains(err.Error(), "name too long") {
			t.Errorf("got %v", err)
		}
		s.expectBodies(a.Received("out"), want...)
	}
}

func TestMoreFilesThanMayWaitUnmarked(t *testing.T) {
	s := newSpool(t)
	var want []string
	for i := range maxUnmarked + 10 {
		want = append(want, fmt.Sprint(i))
		s.drop(want[i], want[i])
	}
	s.expectBodies(agenttest.Drain(t, s.setup("memory", "when_done = 'delete'")).Received("out"), want...)
	s.expectNames()
}

func TestMissingDirectoryFailsADrain(t *testing.T) {
	setup := newSpool(t).setup("memory", "")
	setup.Dir = ""
	setup.Drain = true
	if err := agenttest.Start(t, setup).Wait(); err == nil || !strings.Contains(err.Error(), "spool: no such file") {
		t.Errorf("got %v", err)
	}
}

func TestMistakes(t *testing.T) {
	setup := newSpool(t).setup("memory", "done_suffix = ''\nbad_suffix = ''\nfile_header = 'a'\nbasename_header = 'a'")
	err := agenttest.Check(t, setup)
	for _, want := range []string{"cannot end a file's name", "same as done_suffix", "use another name"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
