package spooldir

import (
	"os"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestFileThatGrowsIsReadWhole(t *testing.T) {
	lines, content := long()
	for _, when := range []string{"while read", "before it is safe", "while stopped"} {
		t.Run(when, func(t *testing.T) {
			s := newSpool(t)
			lines := lines
			content := content
			if when == "before it is safe" {
				content = lines[0]
				lines = lines[:1]
			}
			setup := s.setup("memory", "when_done = 'delete'\nmin_age = '0s'")
			a, release := s.startHeld(setup, "a", content+"\n")
			var got []agenttest.Event
			if when == "while stopped" {
				s.stopMidway(a, release)
				s.grow("a", "late\n")
				got = a.Received("out")
				a = agenttest.Start(t, setup)
			} else {
				s.grow("a", "late\n")
				release()
			}
			s.awaitNames()
			s.expectBodies(append(got, a.Received("out")...), append(lines[:len(lines):len(lines)], "late")...)
		})
	}
}

func TestFileThatItsWriterRenamesIsNotRepeated(t *testing.T) {
	s := newSpool(t)
	a, release := s.startHeld(s.setup("memory", "min_age = '0s'"), "a.upload", "one\n")
	s.grow("a.upload", "two\n")
	s.must(os.Rename(s.path("a.upload"), s.path("a")))
	release()
	s.awaitNames("a.COMPLETED")
	s.expectBodies(a.Received("out"), "one", "two")
}

func TestDownloadIsReadOnceItHasItsName(t *testing.T) {
	s := newSpool(t)
	s.drop("a.csv", "")
	s.drop("a.csv.part", "one\n")
	s.drop("b.csv.download/b.csv", "half")
	s.drain("recursive = true")
	s.must(os.Rename(s.path("a.csv.part"), s.path("a.csv")))
	s.drain("recursive = true", "one")
	s.drain("recursive = true\nunfinished_suffixes = []", "half")
}

func TestOtherFileWithAUsedNameIsRead(t *testing.T) {
	s := newSpool(t)
	for _, line := range []string{"one", "two"} {
		s.drop("a", line+"\n")
		s.drain("", line)
	}
	if names := s.names(); len(names) != 2 || !strings.HasSuffix(names[0], ".COMPLETED") {
		t.Errorf("the spool has %q", names)
	}
}

func TestTrackedFileThatGrowsGoesOn(t *testing.T) {
	const keys = "when_done = 'track'"
	s := newSpool(t)
	s.drop("a", "one\n")
	s.drain(keys, "one")
	s.grow("a", "two\n")
	s.drain(keys, "two")
	s.drain(keys)
	s.drop("a", "another\n")
	s.drain(keys, "another")
}

func TestFileWithACutLineIsKeptAcrossARestart(t *testing.T) {
	s := newSpool(t)
	_, content := long()
	setup := s.setup("memory", "when_done = 'delete'\nmax_event_size = '100B'")
	s.stopMidway(s.startHeld(setup, "a", strings.Repeat("x", 101)+"\n"+content))
	s.expectNames("a")
	agenttest.Drain(t, setup)
	s.expectNames("a.COMPLETED")
}

func TestHalfReadFileThatIsRemovedDuringAStopIsCounted(t *testing.T) {
	s := newSpool(t)
	_, content := long()
	setup := s.setup("memory", "when_done = 'delete'")
	s.stopMidway(s.startHeld(setup, "a", content))
	s.must(os.Remove(s.path("a")))
	a := agenttest.Start(t, setup)
	agenttest.Eventually(t, "the loss is counted", func() bool { return a.Component("drop").Lost == 1 })
	_ = a.Stop() // reports the loss
}
