package taildir

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

var banner = strings.Repeat("#", 2*fingerprintSize)

func TestTruncationRestartsTheFile(t *testing.T) {
	for name, after := range map[string][]string{
		"shorter":                  numbered("new", 10),
		"longer":                   numbered("new", 2000),
		"longer with the same top": append([]string{banner}, numbered("new", 2000)...),
	} {
		t.Run(name, func(t *testing.T) {
			runningAndStopped(t, logs, func(r *rig, meanwhile func(func())) {
				before := append([]string{banner}, numbered("old", 1000)...)
				r.write("a.log", text(before))
				r.start()
				r.expect(before...)
				meanwhile(func() { r.overwrite("a.log", text(after)) })
				r.expect(after...)
				r.awaitMetric("truncations", 1)
				r.awaitLog("a file was truncated")
			})
		})
	}
}

func TestCopyHoldsTheRestOfATruncatedFile(t *testing.T) {
	for _, pattern := range []string{"a.log", "a.log*"} {
		t.Run(pattern, func(t *testing.T) {
			r := newRig(t, `paths = ["logs/`+pattern+`"]`)
			r.write("a.log", "one\n")
			r.drain("one")
			r.write("a.log.1", "one\ntwo\n")
			r.overwrite("a.log", "three\n")
			r.drainInOrder("two", "three")
			r.drain()
		})
	}
}

func TestCopyThatMatchesIsNotReadAgain(t *testing.T) {
	for name, afterCopy := range map[string][]string{"whole": nil, "overtaken": {"two"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "paths = ['logs/a.log*']\nrotate_wait = '1h'")
			r.write("a.log", banner+"\none\n")
			r.start()
			r.expect(banner, "one")
			r.write("a.log.1", banner+"\none\n")
			r.awaitMetric("files", 2)
			r.write("a.log", text(afterCopy))
			r.expect(afterCopy...)
			r.overwrite("a.log", "three\n")
			r.expect("three")
			r.finish()
		})
	}
}

func TestWriterThatLeavesAHoleAfterTruncation(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\n")
	r.drain("one")
	r.overwrite("a.log", "")
	r.must(os.Truncate(r.path("a.log"), 3<<20))
	r.write("a.log", "two\n")
	r.drain("two")
	r.write("a.log", "three\n")
	r.drain("three")
}

// Most file systems give the new file the inode of the old one.
func TestNewFileInTheOldOnesPlaceIsReadFromItsStart(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", banner+"\nold\n")
	r.drain(banner, "old")
	r.remove("a.log")
	r.write("a.log", banner+"\nnew\nand longer\n")
	r.drain(banner, "new", "and longer")
	if r.status("a.log").born != 0 {
		r.tick()
		r.remove("a.log")
		r.write("a.log", banner+"\nnew\nand longer\nstill\n")
		r.drain(banner, "new", "and longer", "still")
	}
}

func TestFilesThatLookAlikeAreAllRead(t *testing.T) {
	r := newRig(t, logs+"rotate_wait = '20ms'")
	r.write("a.log", banner+"\n")
	r.write("b.log", banner+"\n")
	r.start()
	r.expect(banner, banner)
	r.write("a2.log", banner+"\n")
	r.expect(banner)
	r.stop()
	r.rename("a.log", "c.log")
	r.rename("b.log", "a.log")
	r.write("a.log", "b\n")
	r.write("c.log", "a\n")
	r.drain("a", "b")
}

func TestFileThatStartsEmptyKeepsItsIdentityAsItGrows(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "")
	r.drain()
	for _, line := range []string{"a", "short", banner, "end"} {
		r.write("a.log", line+"\n")
		r.drain(line)
	}
}

// The saved form has no device number, which may change when the machine restarts.
func TestSavedIdentity(t *testing.T) {
	id := identity{Version: 1, Path: "/logs/\xff\".log", Location: "/pods/é", Inode: 7, Born: 8, Modified: 9, Matched: 10}
	id.Home = "/pods/a"
	id.RotatedAt = 11
	id.updateFingerprints([]byte("one\n"), 0)
	const golden = `{"version":1,"path":"/logs/\\xff\\\".log","location":"/pods/é","inode":7,"born":8,` +
		`"head":{"start":0,"end":4,"hash":5470377867807999006},"tail":{"start":0,"end":4,"hash":5470377867807999006},` +
		`"modified":9,"matched":10,"home":"/pods/a","left":11}`
	if got := string(id.encode()); got != golden {
		t.Errorf("got  %s\nwant %s", got, golden)
	}
	if got, err := parseIdentity([]byte(golden)); err != nil || got != id {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := parseIdentity([]byte(`{"version":3}`)); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzParseIdentity(f *testing.F) {
	f.Add([]byte(`{"version":1,"path":"\\xff","head":{"start":-9223372036854775808,"end":5},"tail":{"start":1,"end":9999}}`))
	f.Fuzz(func(t *testing.T, state []byte) {
		id, err := parseIdentity(state)
		if err != nil {
			return
		}
		if again, err := parseIdentity(id.encode()); err != nil || again != id {
			t.Errorf("%+v came back as %+v, %v", id, again, err)
		}
		if matches, err := id.matches(bytes.NewReader(state)); matches && err != nil {
			t.Errorf("it fits despite %v", err)
		}
	})
}
