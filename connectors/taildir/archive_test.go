package taildir

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return out.String()
}

// compress does what gzip does: the copy gets the file's modification time, and the file is removed.
func (f files) compress(name string) {
	content, err := os.ReadFile(f.path(name))
	f.must(err)
	f.write(name+".gz", zipped(string(content)))
	f.must(os.Chtimes(f.path(name+".gz"), time.Time{}, time.Unix(0, f.status(name).modified)))
	f.remove(name)
}

func (r *rig) expectLosses(want int) {
	r.t.Helper()
	if len(r.in.losses) != want {
		r.t.Errorf("want %d losses, got %q", want, r.in.losses)
	}
}

// withEachPattern runs a test with patterns that match more and more of what rotation leaves.
func withEachPattern(t *testing.T, test func(r *rig)) {
	for name, paths := range map[string]string{
		"live": `["logs/a.log"]`, "live and compressed": `["logs/a.log", "logs/*.gz"]`, "all": `["logs/*"]`,
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutBirths(t, func(t *testing.T) {
				r := newRig(t, "rotate_wait = '20ms'\npaths = "+paths)
				test(r)
				r.finish()
				r.expectLosses(0)
			})
		})
	}
}

func TestGenerationsThatWereCompressedDuringAStop(t *testing.T) {
	for name, read := range map[string][]string{"begun": {"one"}, "empty": nil, "long": numbered("line", 1000)} {
		t.Run(name, func(t *testing.T) {
			withEachPattern(t, func(r *rig) {
				r.write("a.log", text(read))
				r.drain(read...)
				for i, name := range []string{"a.log.2", "a.log.1"} {
					r.tick()
					r.write("a.log", []string{"two\n", "three\n"}[i])
					r.rename("a.log", name)
					r.compress(name)
				}
				r.tick()
				r.write("a.log", "four\n")
				r.drain("two", "three", "four")
				r.rename("a.log.2.gz", "a.log.3.gz")
				r.rename("a.log.1.gz", "a.log.2.gz")
			})
		})
	}
}

func TestCompressedRestGoesBeforeTheNextGeneration(t *testing.T) {
	r := newRig(t, logs+"exclude = ['*.gz']")
	r.write("a.log", "one\nhal")
	r.start()
	r.expect("one")
	r.stop()
	r.write("a.log", "f\n")
	r.rename("a.log", "a.log-20260131")
	r.compress("a.log-20260131")
	r.write("a.log", "new\n")
	r.drainInOrder("half", "new")
}

func TestCopiesThatWereMadeDuringAStop(t *testing.T) {
	for name, read := range map[string][]string{"begun": {"one"}, "empty": nil} {
		for _, suffix := range []string{"", ".gz"} {
			t.Run(name+suffix, func(t *testing.T) {
				withEachPattern(t, func(r *rig) {
					r.write("a.log", text(read))
					r.drain(read...)
					for i, content := range []string{text(read) + "two\n", "three\n"} {
						r.tick()
						name := []string{"a.log.2", "a.log.1"}[i]
						r.write(name, content)
						if suffix != "" {
							r.compress(name)
						}
					}
					r.tick()
					r.overwrite("a.log", "four\n")
					r.drain("two", "three", "four")
				})
			})
		}
	}
}

func TestBackupOfALiveFileIsNotRead(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "")
	r.drain()
	r.tick()
	r.write("a.log.1", "one\n")
	r.write("a.log.2.gz", zipped("one\n"))
	r.write("a.log", "one\ntwo\n")
	r.drain("one", "two")
	r.drain()
}

// log4j and logback rename the file, write the copy bit by bit, and give it no earlier time.
func TestCopyThatIsStillBeingWrittenIsNotRepeated(t *testing.T) {
	withEachPattern(t, func(r *rig) {
		old := numbered("old", 1000)
		r.write("a.log", text(old))
		r.start()
		r.expect(old...)
		r.rename("a.log", "a-2026-01-31.1.log")
		content := zipped(text(old))
		copied, err := os.Create(r.path("a-2026-01-31.1.log.gz"))
		r.must(err)
		_, err = copied.WriteString(content[:len(content)/2])
		r.must(err)
		r.write("a.log", "new\n")
		r.expect("new")
		_, err = copied.WriteString(content[len(content)/2:])
		r.must(err)
		r.must(copied.Close())
		r.remove("a-2026-01-31.1.log")
		r.write("a.log", "later\n")
		r.expect("later")
	})
}

func TestCopyOfAFileWithLateWritesIsNotRepeated(t *testing.T) {
	withEachPattern(t, func(r *rig) {
		r.write("a.log", banner+"\n")
		r.start()
		r.expect(banner)
		writer, err := os.OpenFile(r.path("a.log"), os.O_WRONLY|os.O_APPEND, 0)
		r.must(err)
		r.rename("a.log", "a.log.1")
		r.compress("a.log.1")
		_, err = writer.WriteString("late\n")
		r.must(err)
		r.must(writer.Close())
		r.expect("late")
	})
}

func TestCompressedFilesAreReadAsText(t *testing.T) {
	r := newRig(t, "paths = ['logs/*']")
	encoder, err := zstd.NewWriter(nil)
	r.must(err)
	r.write("a.gz", zipped("one\nno newline"))
	r.write("b.zst", string(encoder.EncodeAll([]byte("two\n"), nil)))
	r.write("c.unnamed", zipped("three\n"))
	r.write("d.log", "kept\n")
	r.write("d.log.gz", zipped("kept\n"))
	r.write("e.gz", zipped(""))
	r.drain("one", "no newline", "two", "three", "kept")
	r.write("c.unnamed", zipped("appended\n"))
	r.remove("d.log")
	r.drain("appended")
	r.overwrite("a.gz", zipped("replaced\n"))
	r.drain("replaced")
	r.drain()
	r.expectLosses(0)
}

func TestStartAtEndSkipsCompressedFiles(t *testing.T) {
	r := newRig(t, "paths = ['logs/*']\nstart_at = 'end'")
	r.write("a.gz", zipped("old\n"))
	r.drain()
	r.write("b.gz", zipped("new\n"))
	r.drain("new")
}

func TestUnreadableCompressedFileIsCountedOnce(t *testing.T) {
	whole := zipped(text(numbered("line", 1000)))
	for name, content := range map[string]string{
		"cut.gz": whole[:len(whole)/2], "sum.gz": whole[:len(whole)-8] + "XXXX" + whole[len(whole)-4:],
		"plain.gz": "this is not compressed\n", "a.xz": "\xfd7zXZ\x00 and more\n",
	} {
		r := newRig(t, "paths = ['logs/*']\nrotate_wait = '10ms'\nidle_timeout = '10ms'")
		r.write(name, content)
		r.drain()
		r.drain()
		r.expectLosses(1)
		r.overwrite(name, zipped("mended\n"))
		r.drain("mended")
	}
}

func TestUnreadableCopyOfAFileThatWasReadIsNoLoss(t *testing.T) {
	r := newRig(t, "paths = ['logs/*']")
	r.write("a.log", "one\n")
	r.drain("one")
	r.write("a.log.1.xz", "\xfd7zXZ\x00 and more\n")
	r.must(os.Chtimes(r.path("a.log.1.xz"), time.Time{}, time.Unix(0, r.status("a.log").modified)))
	r.remove("a.log")
	r.drain()
	r.expectLosses(0)
	r.awaitLog("compressed with xz")
}

func FuzzSurvey(f *testing.F) {
	f.Add(strings.Repeat("abc", 2000), uint16(1500), uint16(700), uint8(9))
	f.Fuzz(func(t *testing.T, content string, start, length uint16, room uint8) {
		from := min(int(start), len(content))
		present := newFingerprint([]byte(content[from:min(from+int(length)%fingerprintSize+1, len(content))]), int64(from))
		beyond := newFingerprint([]byte("x"), int64(len(content)))
		s := summarizeContent(iotest.DataErrReader(strings.NewReader(content)), []fingerprint{present, beyond}, make([]byte, fingerprintSize+1+int(room)))
		var want identity
		want.updateFingerprints([]byte(content), 0)
		if s.err != nil || s.length != int64(len(content)) || s.head != want.Head || s.tail != want.Tail || !s.contains[present] || s.contains[beyond] {
			t.Errorf("got %+v, want the marks of %+v", s, want)
		}
	})
}

func TestStopInACompressedFileGoesOnThere(t *testing.T) {
	f := files{t, t.TempDir()}
	want := numbered("line", 200_000)
	f.write("a.gz", zipped(text(want)))
	setup := f.setup("memory", "paths = ['logs/*']")
	first := agenttest.Start(t, setup)
	first.Await("out", 1)
	f.must(first.Stop())
	got := agenttest.Bodies(append(first.Received("out"), agenttest.Drain(t, setup).Received("out")...))
	if !slices.Equal(got, want) {
		t.Errorf("got %d lines, want %d", len(got), len(want))
	}
}

func TestSizeOfTheNextGenerationIsNoGap(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "one\n")
	r.startStuck()
	count := int64(1)
	awaitScan := func() {
		for range 2 { // the scan that finds the first file may have begun earlier
			count++
			r.write(fmt.Sprint(count, ".log"), "")
			r.awaitMetric("files", count)
		}
	}
	r.tick()
	r.write("a.log.2", "one\n")
	r.tick()
	r.writeWith(0, "a.log", "a longer line\n") // truncated and filled again between two polls
	awaitScan()
	r.write("a.log.1", "a longer line\n")
	r.overwrite("a.log", "")
	awaitScan()
	r.unstick()
	r.expect("one", "a longer line")
	r.finish()
	r.expectLosses(0)
}

// logrotate gives the compressed file the time of the log, which is before that of the plain copy.
func TestPlainCopyThatWasCompressedDuringAStopIsNoGap(t *testing.T) {
	r := newRig(t, "paths = ['logs/*']")
	written := time.Now().Add(-10 * time.Second)
	r.write("a.log", "one\n")
	r.must(os.Chtimes(r.path("a.log"), time.Time{}, written))
	r.start()
	r.expect("one")
	r.put("a.log.1", "one\n")
	r.awaitMetric("open_files", 2)
	r.stop()
	r.overwrite("a.log", "")
	r.compress("a.log.1")
	r.must(os.Chtimes(r.path("a.log.1.gz"), time.Time{}, written))
	r.drain()
	r.expectLosses(0)
}
