package taildir

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// hold opens a file for writing until the test ends, as a program that logs to it does.
func (f files) hold(name string) *os.File {
	if runtime.GOOS != "linux" {
		f.t.Skip("only Linux tells whether a file has a writer")
	}
	handle, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	f.must(err)
	f.t.Cleanup(func() { _ = handle.Close() })
	return handle
}

func TestRotatedFileIsNotFinishedWhileItsWriterHasIt(t *testing.T) {
	r := newRig(t, logs+"rotate_wait = '1ms'")
	r.write("a.log", "one\nhalf")
	writer := r.hold("a.log")
	r.start()
	r.expect("one")
	r.remove("a.log")
	for _, line := range numbered("polled since", 5) {
		r.write("b.log", line+"\n")
		r.expect(line)
	}
	_, err := writer.WriteString(" a line\nlast")
	r.must(err)
	r.must(writer.Close())
	r.expect("half a line", "last")
	r.awaitMetric("deleted_bytes", 0)
}

func TestDrainLeavesATraceThatIsStillBeingWritten(t *testing.T) {
	r := newRig(t, traces("1h")+"rotate_wait = '1ms'")
	r.write("a.log", "1 a\n2 b\n")
	writer := r.hold("a.log")
	r.drain("1 a")
	r.write("a.log", " more\n")
	r.must(writer.Close())
	r.drain("2 b\n more")
}

func TestLinesThatDoNotAllFitInMemoryArriveWhole(t *testing.T) {
	const count = 24
	r := newRig(t, logs)
	start := strings.Repeat("x", 900<<10)
	var want []string
	for i := range count {
		r.write(fmt.Sprintf("%02d.log", i), start)
		want = append(want, fmt.Sprint(start, " and ", i))
	}
	r.start()
	r.awaitMetric("files", count)
	r.awaitMetric("unread_bytes", 0)
	for i := range count {
		r.write(fmt.Sprintf("%02d.log", i), " and ")
	}
	r.write("other.log", "polled since\n")
	r.expect("polled since")
	for i := range count {
		r.write(fmt.Sprintf("%02d.log", i), fmt.Sprint(i, "\n"))
	}
	r.expect(want...)
}

func TestLinesLongerThanATurnGetThroughOneDescriptor(t *testing.T) {
	r := newRig(t, logs+"max_open_files = 1")
	for _, name := range []string{"a", "b"} {
		r.write(name+".log", strings.Repeat(name, 2*blockSize*blocksPerTurn)+"\n"+name+"\n")
	}
	r.drain(strings.Repeat("a", 1<<20), "a", strings.Repeat("b", 1<<20), "b")
}

func TestLinesThatEndInCRAcrossRuns(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\rtwo\r")
	r.drainInOrder("one", "two")
	r.write("a.log", "three\rfour\r")
	r.drainInOrder("three", "four")
}

func TestIdleFileWithACutLineOrAWriterIsNotDeleted(t *testing.T) {
	f := files{t, t.TempDir()}
	f.write("fresh.log", "")
	f.putOld("cut.log", strings.Repeat("x", 101)+"\n")
	f.putOld("open.log", "one\n")
	f.hold("open.log")
	f.putOld("done.log", "two\n")
	for range 2 {
		agenttest.Drain(t, f.setup("memory", logs+"when_idle = 'delete'\nmax_event_size = '100B'"))
	}
	if !f.exists("cut.log") || !f.exists("open.log") || f.exists("done.log") {
		t.Error("want only done.log deleted")
	}
}

func TestLinesThatAreTruncatedAwayBeforeTheirTurnAreCounted(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", text(numbered("busy", 500)))
	r.startStuck()
	r.put("b.log", "never read\n")
	r.awaitMetric("open_files", 2)
	r.overwrite("b.log", "")
	r.unstick()
	r.awaitMetric("lost_bytes", int64(len("never read\n")))
}

func TestFileThatGoesAwayDuringAStopIsReported(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\n")
	r.write("other", "")
	r.drain("one")
	r.remove("a.log")
	r.drain()
	r.awaitMetric("vanished_files", 1)
}
