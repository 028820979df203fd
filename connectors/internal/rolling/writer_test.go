package rolling

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/format"
	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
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
	encoder, err := format.New("text", "none")
	must(t, err)
	writer, err := New(config, dir, encoder, w, pipeline.NewEnv("out", slog.New(slog.DiscardHandler)))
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
	if config.MaxOpenFiles == 0 {
		config.MaxOpenFiles = 100
	}
	r.writer, r.staged = newWriter(r.t, config, path, r.world), nil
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
	must(r.t, r.commit(0))
	must(r.t, r.writer.Roll(r.t.Context(), false))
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
	must(t, r.commit(0))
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
		r := newRig(t, Config{MaxOpenFiles: 2}, "%{h}")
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
	if err := r.writer.Roll(t.Context(), true); err == nil || !strings.Contains(err.Error(), "move it away") {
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
	r.wantLog("moved or deleted")
}

func TestSuspectFileStaysWholeAcrossAnotherCrash(t *testing.T) {
	r := newRig(t, Config{}, "out")
	r.deliver("a")
	r.write("b")
	r.suspect, r.failAt = true, r.steps+2
	if err := r.restart(Config{}, "out"); !errors.Is(err, errCrash) || r.suspect {
		t.Fatalf("got %v, suspect %v", err, r.suspect)
	}
	r.failAt = 0
	must(t, r.restart(Config{}, "out"))
	r.want("a b")
	r.wantLog("damaged")
}

func TestLedgerFormat(t *testing.T) {
	const stored = "\x01\x02\x01\x00\x00\x00\x00\x00\x00a.log"
	e := entry{"out/a.log.tmp", "out/a.log", 258}
	if back, err := parseEntry(e.bookmark()); string(e.bookmark().Value) != stored || back != e || err != nil {
		t.Errorf("stored %q, read %v, %v", e.bookmark().Value, back, err)
	}
	for value, want := range map[string]string{"": "damaged", stored[:9]: "damaged", stored + "/b": "damaged", "\x02": "version 2"} {
		if _, err := parseEntry(pipeline.Bookmark{Value: []byte(value)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", value, err)
		}
	}
}
