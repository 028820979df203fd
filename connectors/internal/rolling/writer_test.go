package rolling

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t *testing.T, config Config, path string, w *world) *Writer {
	dir, err := template.Parse(path)
	must(t, err)
	encoder, err := fileformat.New("text", "none")
	must(t, err)
	var filesystem FS = w
	if w.reopens {
		filesystem = reopener{w}
	}
	writer, err := New(config, w.maxFiles, dir, encoder, filesystem, pipeline.NewEnv("out", slog.New(slog.DiscardHandler)))
	must(t, err)
	return writer
}

// rig is a writer in a world that does not fail unless told to.
type rig struct {
	*world
	t      *testing.T
	writer *Writer
	log    strings.Builder
}

func newRig(t *testing.T, config Config, path string) *rig {
	r := &rig{world: newWorld(1), t: t}
	must(t, r.restart(config, path))
	return r
}

func (r *rig) restart(config Config, path string) error {
	config.InUseSuffix = ".tmp"
	r.writer = newWriter(r.t, config, path, r.world)
	r.t.Cleanup(r.writer.descriptors.Release)
	r.writer.log = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return r.writer.Recover(r.t.Context(), r.world)
}

// write makes an event of each word, with the word as its header "h".
func (r *rig) write(words string) {
	b := pipeline.NewBatch()
	for word := range strings.FieldsSeq(words) {
		b.Add([]byte(word)).SetHeader("h", []byte(word))
	}
	must(r.t, r.writer.Write(r.t.Context(), b))
}

func (r *rig) deliver(words string) {
	r.write(words)
	must(r.t, r.writer.Commit(r.t.Context(), r.checkpoint(0)))
}

// want checks the words of each file, in order of name. A file in use ends in "*".
func (r *rig) want(files ...string) {
	r.t.Helper()
	var got []string
	for _, name := range r.names() {
		words := strings.Join(strings.Fields(string(r.files[name].data)), " ")
		if strings.HasSuffix(name, ".tmp") {
			words += "*"
		}
		got = append(got, words)
	}
	if !slices.Equal(got, files) {
		r.t.Errorf("got %q, want %q", got, files)
	}
}

func (r *rig) wantLog(text string) {
	r.t.Helper()
	if !strings.Contains(r.log.String(), text) {
		r.t.Errorf("the log lacks %q:\n%s", text, r.log.String())
	}
}

func TestRollsByCount(t *testing.T) {
	r := newRig(t, Config{RollCount: 2}, "out")
	r.write("a b c d e")
	if r.records != 1 {
		t.Errorf("three new files took %d records, want 1", r.records)
	}
	must(t, r.checkpoint(0).Store(r.writer.uncommitted...))
	r.deliver("f g")
	r.want("a b", "c d", "e f", "g*")
	r.wantLog("cause=roll_count")
}

func TestRollsBySize(t *testing.T) {
	r := newRig(t, Config{RollSize: 6}, "out")
	r.deliver("a b c d e")
	r.deliver("ff oversized g")
	r.want("a b c", "d e", "ff", "oversized", "g*")
	r.wantLog("cause=roll_size")
}

func TestRollsByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{RollInterval: time.Minute, RollIdle: 40 * time.Second}, "%{h}")
		r.deliver("busy idle")
		time.Sleep(39 * time.Second)
		r.deliver("busy")
		r.want("busy busy*", "idle*")
		time.Sleep(time.Second)
		r.deliver("")
		r.want("busy busy*", "idle")
		r.wantLog("cause=roll_idle")
		time.Sleep(20 * time.Second)
		r.deliver("")
		r.want("busy busy", "idle")
		r.wantLog("cause=roll_interval")
	})
}

func TestClosesTheStalestFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{}, "%{h}")
		r.writer.maxFiles = 2
		r.deliver("a b")
		time.Sleep(time.Second)
		r.deliver("c a c")
		r.want("a a*", "b", "c c*")
		r.wantLog("cause=max_open_files")
	})
}

func TestNeverOverwrites(t *testing.T) {
	r := newRig(t, Config{}, "out")
	r.deliver("ours")
	r.files[strings.TrimSuffix(r.names()[0], ".tmp")] = &node{data: []byte("theirs")}
	if err := r.writer.Commit(t.Context(), r.lastCheckpoint()); err == nil || !strings.Contains(err.Error(), "move it away") {
		t.Errorf("Roll gave %v", err)
	}
	r.want("theirs", "ours*")
}

func TestRecoveryFollowsTheLedgerOnly(t *testing.T) {
	r := newRig(t, Config{InUsePrefix: "_"}, "%{h}")
	r.files["a/other.tmp"] = &node{data: []byte("theirs")}
	r.deliver("a gone")
	r.write("a b")
	delete(r.files, r.names()[3])
	must(t, r.restart(Config{}, "elsewhere"))
	r.want("a", "theirs*")
	r.wantLost(1)
}

func TestSuspectFileStaysWholeAcrossAnotherCrash(t *testing.T) {
	r := newRig(t, Config{}, "out")
	r.deliver("a")
	r.write("b")
	r.suspect = true
	r.failAt = r.steps + 2
	if err := r.restart(Config{}, "out"); !errors.Is(err, errCrash) || r.suspect {
		t.Fatalf("got %v, suspect %v", err, r.suspect)
	}
	r.failAt = 0
	must(t, r.restart(Config{}, "out"))
	r.want("a b")
	r.wantLog("damaged")
}

func TestLedgerFormat(t *testing.T) {
	const stored = "\x02" + "\x02\x01\x00\x00\x00\x00\x00\x00" + "\x03\x00\x00\x00\x00\x00\x00\x00" +
		"\x05\x04\x00\x00\x00\x00\x00\x00" + "\x06" + "\x01" + "a.log"
	e := entry{"out/a.log.tmp", "out/a.log", content{length: 258, events: 3, tailSize: 6, tailHash: 0x405}, true}
	if back, err := parseEntry(e.bookmark()); string(e.bookmark().Value) != stored || back != e || err != nil {
		t.Errorf("stored %q, read %v, %v", e.bookmark().Value, back, err)
	}
	for value, want := range map[string]string{"": "damaged", stored[:nameAt]: "damaged", stored + "/b": "damaged", "\x03": "version 3"} {
		if _, err := parseEntry(transaction.Bookmark{Value: []byte(value)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", value, err)
		}
	}
}

func TestRecoversFromABookmarkOfVersion1(t *testing.T) {
	r := newRig(t, Config{}, "out")
	r.files["out/a.log.tmp"] = &node{data: []byte("kept\ncut\n")}
	must(t, r.Record(transaction.Bookmark{Key: "out/a.log.tmp", Value: []byte("\x01\x05\x00\x00\x00\x00\x00\x00\x00a.log")}))
	must(t, r.restart(Config{}, "out"))
	r.want("kept")
}

func FuzzParseEntry(f *testing.F) {
	f.Add(entry{final: "a.log", content: content{length: 9, tailSize: 4}}.bookmark().Value)
	f.Add([]byte("\x01\x05\x00\x00\x00\x00\x00\x00\x00a.log"))
	f.Fuzz(func(t *testing.T, value []byte) {
		e, err := parseEntry(transaction.Bookmark{Key: "out/a.tmp", Value: value})
		if err != nil {
			return
		}
		if again, err := parseEntry(e.bookmark()); again != e || err != nil {
			t.Errorf("%+v came back as %+v, %v", e, again, err)
		}
	})
}

func TestMoreBucketsThanHandlesGetOneFileEach(t *testing.T) {
	r := newRig(t, Config{}, "%{h}")
	r.reopens = true
	r.maxFiles = 10 * maxHandles
	must(t, r.restart(Config{}, "%{h}"))
	var words, want []string
	for i := range 3 * maxHandles {
		word := fmt.Sprintf("%04d", i)
		words = append(words, word)
		want = append(want, word+" "+word)
	}
	r.deliver(strings.Join(words, " "))
	r.deliver(strings.Join(words, " "))
	must(t, r.writer.Commit(t.Context(), r.lastCheckpoint()))
	r.want(want...)
	if r.mostOpen > maxHandles+r.Parallel() {
		t.Errorf("%d files were open", r.mostOpen)
	}
}

func TestErrorsShowOnlyTheCauseInPublic(t *testing.T) {
	full := &fs.PathError{Op: "write", Path: "out/secret/a.tmp", Err: syscall.ENOSPC}
	for err, want := range map[error]string{
		full:                                   "(see the log): no space left on device",
		fmt.Errorf("out/secret: %w", errTaken): "(see the log): " + errTaken.Error(),
		errors.New("secret is over its quota"): "(see the log)",
	} {
		concealed := conceal(conceal(err))
		if got := pipeline.Public(concealed.Error()); got != want || !strings.Contains(concealed.Error(), "secret") || !errors.Is(concealed, err) {
			t.Errorf("%q is %q in public, want %q", concealed, got, want)
		}
	}
}
