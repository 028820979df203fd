package spooldir

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const progressName = ".flumespool/.flumespool-main.meta"

func (s *spool) drain(keys string, want ...string) *agenttest.Agent {
	s.Helper()
	a := agenttest.Drain(s, s.setup("memory", keys))
	s.expectBodies(a.Received("out"), want...)
	return a
}

func parseBytes(data []byte) (progress, error) {
	return parseProgress(bytes.NewReader(data), int64(len(data)))
}

func TestTrackedFilesStayAndAreReadOnce(t *testing.T) {
	const keys = "when_done = 'track'\nrecursive = true\ntracker_dir = 'spool/marks'"
	s := newSpool(t)
	s.drop("a", "flume\n")
	s.drop("marks/a.COMPLETED", "")
	s.drop("sub/a", "one\n")
	s.drain(keys, "one")
	s.expectNames("a", "marks/a.COMPLETED", "marks/sub/a.COMPLETED", "sub/a")

	s.must(os.Chtimes(s.path("a"), time.Now(), time.Now()))
	if log := s.drain(keys).Log(); strings.Count(log, "changed since it was completed") != 1 {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestFlumesPlaceIsUsedOnce(t *testing.T) {
	s := newSpool(t)
	s.drop("a", "flume\none\n")
	s.drop("b", "alike\ntwo\n")
	s.drop(progressName, string(progress{s.path("") + "/./a", 6}.encode()))
	s.drain("when_done = 'delete'", "one", "alike", "two")
	s.expectNames()
}

func TestFlumesPlaceThatDoesNotFitSkipsNothing(t *testing.T) {
	for name, prepare := range map[string]func(s *spool){
		"past the end": func(s *spool) { s.drop(progressName, string(progress{s.path("a"), 99}.encode())) },
		"elsewhere":    func(s *spool) { s.drop(progressName, string(progress{s.path("../a"), 4}.encode())) },
		"damaged":      func(s *spool) { s.drop(progressName, "Obj") },
		"older": func(s *spool) {
			s.drop(progressName, string(progress{s.path("a"), 4}.encode()))
			s.drop("a", "one\ntwo\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpool(t)
			s.drop("a", "one\ntwo\n")
			prepare(s)
			s.drain("", "one", "two")
		})
	}
}

func TestStopLeavesThePlaceForFlume(t *testing.T) {
	s := newSpool(t)
	s.must(os.Mkdir(s.path(".flumespool"), 0o755))
	_, content := long()
	a, release := s.startHeld(s.setup("memory", ""), "a", content)
	s.stopMidway(a, release)
	data, err := os.ReadFile(s.path(progressName))
	s.must(err)
	want := progress{s.path("a"), int64(len(strings.Join(agenttest.Bodies(a.Received("out")), "\n")) + 1)}
	if got, err := parseBytes(data); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestProgressIsTheLastWholeBlock(t *testing.T) {
	data := progress{"/spool/a", 1}.encode()
	marker := string(data[len(data)-markerSize:])
	data = append(data, strings.Repeat("\x02\x02\x04"+marker, endSize)+"\x02\x02\x06"+marker+"\x02\x02\x08"+marker[:9]...)
	if got, err := parseBytes(data); err != nil || got != (progress{"/spool/a", 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzParseProgress(f *testing.F) {
	f.Add(progress{"/spool/a", 1234}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := parseBytes(data)
		if err != nil || len(p.path) > endSize/2 {
			return
		}
		if again, err := parseBytes(p.encode()); err != nil || again != p {
			t.Errorf("%v came back as %v, %v", p, again, err)
		}
	})
}
