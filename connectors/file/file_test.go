package file

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir, path string, l *agenttest.Ledger) *sink {
	s := &sink{Keys: fileformat.Keys{Format: "text", Compression: "none"}, Config: rolling.Config{InUseSuffix: ".tmp"}, MaxOpenFiles: 8}
	env := pipeline.NewEnv("out", slog.New(slog.DiscardHandler))
	env.ConfigDir = dir
	must(t, errors.Join(s.Path.UnmarshalText([]byte(path)), s.Prefix.UnmarshalText([]byte("events"))))
	must(t, errors.Join(s.Check(env), s.Open(t.Context(), env), s.Recover(t.Context(), l)))
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// batch makes events whose header "h" is their body.
func batch(bodies ...string) *pipeline.Batch {
	b := pipeline.NewBatch()
	for _, body := range bodies {
		b.Add([]byte(body)).SetHeader("h", []byte(body))
	}
	return b
}

var unique = regexp.MustCompile(`\d{8}-\d{6}-\d{6}-[0-9a-f]{12}`)

// wantTree checks each file's name, with N for the unique part, and its content.
func wantTree(t *testing.T, dir, want string) {
	t.Helper()
	var got string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		got += unique.ReplaceAllString(name, "N") + ": " + string(data)
		return err
	}))
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHeadersStayInside(t *testing.T) {
	dir := t.TempDir()
	l := new(agenttest.Ledger)
	s := open(t, filepath.Join(dir, "100%d"), "out/%{h}", l)
	must(t, s.Write(t.Context(), batch("a", "../../b", "", "a")))
	must(t, s.Commit(t.Context(), l.Checkpoint(true)))
	wantTree(t, dir, "100%d/out/%2E.%2F..%2Fb/events.N.log: ../../b\n100%d/out/%empty/events.N.log: \n100%d/out/a/events.N.log: a\na\n")
}

func TestRecoveryCutsWhatWasNotCommitted(t *testing.T) {
	dir := t.TempDir()
	l := new(agenttest.Ledger)
	s := open(t, "", filepath.Join(dir, "%{h}"), l)
	must(t, s.Write(t.Context(), batch("a")))
	must(t, s.Commit(t.Context(), l.Checkpoint(false)))
	must(t, s.Write(t.Context(), batch("a", "b")))
	must(t, s.Close())
	wantTree(t, dir, "a/events.N.log.tmp: a\na\nb/events.N.log.tmp: b\n")
	open(t, dir, "elsewhere", l)
	wantTree(t, dir, "a/events.N.log: a\n")
}

func TestWhoseFault(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "xxx"), []byte("in the way\n"), 0o600))
	b := batch("x", strings.Repeat("y", 100), "a")
	b.Add([]byte("no header"))

	var outcomes *pipeline.Outcomes
	if err := open(t, dir, "%{h}%{h}%{h}", new(agenttest.Ledger)).Write(t.Context(), b); !errors.As(err, &outcomes) || len(outcomes.Rejected) != 2 {
		t.Fatalf("got %v, want two events rejected", err)
	}
	if why := outcomes.Postponed[0]; !why.Suspect || !errors.Is(why.Cause, rolling.ErrNotDirectory) {
		t.Errorf("the event whose header names a file: %+v", why)
	}
	for i, want := range map[int]string{1: "too long", 3: `no header "h"`} {
		if reason := outcomes.Rejected[i]; !strings.Contains(reason, want) || strings.Contains(reason, "yyy") {
			t.Errorf("event %d: %q, want %q", i, reason, want)
		}
	}
	wantTree(t, dir, "aaa/events.N.log.tmp: a\nxxx: in the way\n")

	if err := open(t, dir, "xxx/%{h}", new(agenttest.Ledger)).Write(t.Context(), b); err == nil || errors.As(err, &outcomes) {
		t.Errorf("a blocked base directory gave %v, want the destination's fault", err)
	}
}

func TestCheck(t *testing.T) {
	s := &sink{Config: rolling.Config{InUsePrefix: "tmp/", InUseSuffix: strings.Repeat("x", 300)}}
	must(t, s.Path.UnmarshalText([]byte("sample.toml")))
	err := s.Check(pipeline.Env{})
	for _, want := range []string{"is a file", "directories go in path", "shorten"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPathMustBeLocal(t *testing.T) {
	for path, want := range map[string]string{
		"s3://bucket/%Y": "not to s3://", "GS://bucket": "not to gs://", "hdfs://nn/logs": `type = "hdfs"`, "file:/var/log": "leave out",
		"~/out": "${HOME}", "$home/out": "${HOME}", `C:\logs`: "Windows",
	} {
		if err := checkLocal(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
	for _, path := range []string{"./s3://bucket", "./~", "/var/log/a:/b", "%{app:-x}/logs", "out/%H:%M/x"} {
		must(t, checkLocal(path))
	}
}

func TestNoAllocationPerEvent(t *testing.T) {
	b := batch(strings.Fields(strings.Repeat("a b ", 5000))...)
	for _, path := range []string{"out", "out/%Y/%{h}"} {
		s := open(t, t.TempDir(), path, new(agenttest.Ledger))
		if n := testing.AllocsPerRun(2, func() { must(t, s.Write(t.Context(), b)) }); n > 100 {
			t.Errorf("%s: %v allocations for %d events", path, n, b.Len())
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	events := pipeline.NewBatch()
	for range 30_000 {
		events.Add([]byte(strings.Repeat("x", 250)))
	}
	s := open(b, b.TempDir(), "out", new(agenttest.Ledger))
	for b.Loop() {
		must(b, s.Write(b.Context(), events))
	}
	b.ReportMetric(float64(b.N*events.Len())/b.Elapsed().Seconds(), "events/s")
}

func TestFlumesNamesOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	s := &sink{Keys: fileformat.Keys{Format: "text", Compression: "none"}, Config: rolling.Config{Numbering: "series", InUseSuffix: ".tmp"}, MaxOpenFiles: 8}
	env := pipeline.NewEnv("out", slog.New(slog.DiscardHandler))
	must(t, s.Path.UnmarshalText([]byte(dir)))
	l := new(agenttest.Ledger)
	must(t, errors.Join(s.Check(env), s.Open(t.Context(), env), s.Recover(t.Context(), l), s.Write(t.Context(), batch("a"))))
	entries, err := os.ReadDir(dir)
	must(t, err)
	series := strings.TrimSuffix(entries[0].Name(), "-1.log.tmp")
	for _, taken := range []string{"-1.log", "-2.log", "-3.log.tmp"} {
		must(t, os.WriteFile(filepath.Join(dir, series+taken), []byte("other\n"), 0o600))
	}
	must(t, errors.Join(s.Commit(t.Context(), l.Checkpoint(true)), s.Write(t.Context(), batch("b")), s.Commit(t.Context(), l.Checkpoint(true)), s.Close()))
	for pattern, want := range map[string]string{"-1-*.log": "a\n", "-1.log": "other\n", "-2.log": "other\n", "-3.log.tmp": "other\n", "-4.log": "b\n"} {
		names, _ := filepath.Glob(filepath.Join(dir, series+pattern)) // the pattern is valid
		if got, err := os.ReadFile(strings.Join(names, "")); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestEventsWithTheSameHeadersGoWhereTheirFieldsSay(t *testing.T) {
	a := start(t, "file", "path = 'out/%{body.app:-none}'")
	a.Feed("in", agenttest.Lines(`{"app":"a"}`, `{"app":"../b"}`, `text`)...)
	agenttest.Eventually(t, "three directories", func() bool {
		entries, _ := os.ReadDir(filepath.Join(a.Dir, "out"))
		return len(entries) == 3
	})
	must(t, a.Stop())
	wantTree(t, filepath.Join(a.Dir, "out"),
		"%2E.%2Fb/events.N.log: {\"app\":\"../b\"}\na/events.N.log: {\"app\":\"a\"}\nnone/events.N.log: text\n")
}
