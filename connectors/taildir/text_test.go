package taildir

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func traces(timeout string) string {
	return logs + "poll_interval = '2ms'\nmultiline = { start = '^\\d', timeout = '" + timeout + "' }\n"
}

func TestTracePendingAtAStopArrivesWhole(t *testing.T) {
	const trace = "2 failed\nError: no\n\tat main"
	for _, channel := range []string{"memory", "file"} {
		f := files{t, t.TempDir()}
		f.write("a.log", "1 started\n"+trace+"\n")
		a := agenttest.Start(t, f.setup(channel, traces("1h")))
		a.Await("out", 1)
		f.must(a.Stop())
		b := agenttest.Start(t, f.setup(channel, traces("5ms")))
		b.Await("out", 1)
		f.must(b.Stop())
		if got := agenttest.Bodies(append(a.Received("out"), b.Received("out")...)); !slices.Equal(got, []string{"1 started", trace}) {
			t.Errorf("through %s: got %q", channel, got)
		}
	}
}

func TestTraceIsFlushedFromAFileThatWasClosed(t *testing.T) {
	r := newRig(t, traces("50ms")+"max_open_files = 1")
	for _, name := range []string{"a", "b", "c"} {
		r.write(name+".log", "1 "+name+"\n more\n")
	}
	r.start()
	r.expect("1 a\n more", "1 b\n more", "1 c\n more")
	r.finish()
}

func TestTraceEndsWithItsRotatedFile(t *testing.T) {
	runningAndStopped(t, traces("1h")+"rotate_wait = '5ms'", func(r *rig, meanwhile func(func())) {
		r.write("a.log", "1 a\n2 b\n")
		r.start()
		r.expect("1 a")
		meanwhile(func() {
			r.write("a.log", " more\n")
			r.rename("a.log", "a.log.1")
		})
		r.expect("2 b\n more")
	})
}

func TestBadLineInGBKAcrossARestart(t *testing.T) {
	f := files{t, t.TempDir()}
	setup := f.setup("file", logs+"encoding = 'GBK'\noffset_header = 'at'")
	f.write("a.log", "\xd6\xd0\xce\xc4\nbad\x81\n\xc8\xd5")
	a := agenttest.Start(t, setup)
	a.Await("out", 1)
	f.must(a.Stop())
	f.write("a.log", "\xd6\xbe\n")
	b := agenttest.Drain(t, setup)
	got := append(a.Received("out"), b.Received("out")...)
	if !slices.Equal(agenttest.Bodies(got), []string{"中文", "日志"}) || got[1].Headers["at"] != "10" {
		t.Errorf("got %v", got)
	}
	if letters := b.DeadLetters(); len(letters) != 1 || letters[0].Body != "bad\x81" || !strings.Contains(letters[0].Reason, "not valid GBK") {
		t.Errorf("dead letters: %v", letters)
	}
}

func TestUTF16(t *testing.T) {
	r := newRig(t, logs+"encoding = 'UTF-16BE'") // its first byte is a zero, which is not a hole
	r.write("a.log", "\x00a\x00\n")
	r.drain("a")

	r = newRig(t, logs+"encoding = 'UTF-16LE'\nstart_at = 'end'")
	r.write("a.log", "\xff\xfea\x00\n\x00\x05\x0a\x00")
	r.start()
	r.await("the first start", func() bool { return len(r.in.Origins()) == 2 })
	r.write("a.log", "\x4e\r\x00\n\x00")
	r.expect("\u0a05\u4e00")
}

func TestNameRegexes(t *testing.T) {
	r := newRig(t, `
paths = ["logs/**"]
name_regex = 'app-\d+\.log|other'
exclude_regex = 'app-0.*'`)
	for _, name := range []string{"app-1.log", "x/app-22.log", "app-01.log", "app-1.log.gz", "myapp-1.log", "another"} {
		r.write(name, name+"\n")
	}
	r.drain("app-1.log", "x/app-22.log")
}
