//go:build integration

package python

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/runtime"
	"github.com/sluice-stream/sluice/runtime/interpreter"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

type (
	files map[string]string
	// settings are keyed by the names of the component's fields.
	settings map[string]any
)

// A script is the component, running filter.py from a folder of its own.
type script struct {
	pipeline.Interceptor
	t   testing.TB
	env pipeline.Env
	log *bytes.Buffer
}

// tryOpen uses the cache of the "sluice filter" commands, so that the interpreter is compiled once for all tests.
func tryOpen(t testing.TB, dir string, changes settings) (script, error) {
	t.Helper()
	_, err := interpreter.Python.Ensure(t.Context(), t.Output())
	must(t, err)
	cache, err := os.UserCacheDir()
	must(t, err)
	s := script{Interceptor: runtime.ScriptInterceptor.New().(pipeline.Interceptor), t: t, log: &bytes.Buffer{}}
	s.env = pipeline.NewEnv("test", slog.New(slog.NewTextHandler(s.log, nil)))
	s.env.CacheDir = filepath.Join(cache, "sluice")
	usual := settings{
		"File": filepath.Join(dir, "filter.py"), "OnError": "dead_letter", "Workers": 1,
		"Timeout": 60e9, "MemoryLimit": 64 << 20, "MaxOutput": 1 << 20, "StateLimit": 1 << 20, "MaxAhead": 600e9, "Idle": 60e9,
	}
	for _, keys := range []settings{usual, changes} {
		text, err := json.Marshal(keys)
		must(t, err)
		must(t, json.Unmarshal(text, s.Interceptor))
	}
	if err := s.Interceptor.(pipeline.Checker).Check(s.env); err != nil {
		return s, err
	}
	must(t, s.Interceptor.(pipeline.Opener).Open(t.Context(), s.env))
	t.Cleanup(func() { must(t, s.Interceptor.(io.Closer).Close()) })
	return s, nil
}

func open(t testing.TB, dir string) script {
	t.Helper()
	s, err := tryOpen(t, dir, nil)
	must(t, err)
	return s
}

func folder(t testing.TB, content files) string { return binary.In(t, content).Dir }

// run returns the bodies that come out, and then "failed: REASON" for each event that failed.
func (s script) run(bodies ...string) (out []string) {
	s.t.Helper()
	b := pipeline.NewBatch()
	defer b.Release()
	for _, body := range bodies {
		b.Add([]byte(body))
	}
	result, err := agenttest.Apply(s.t.Context(), s.Interceptor, b)
	must(s.t, err)
	for e := range b.All() {
		out = append(out, string(e.Body()))
	}
	for _, failure := range result.Failures {
		out = append(out, "failed: "+failure.Reason)
	}
	return out
}

// evaluator replaces each body with its value as a Python expression.
const evaluator = `import sluice
kept = []
def process(event):
    event.body = str(eval(event.body, {"event": event, "kept": kept, "sluice": sluice, "m": __import__}))
`

// evaluate checks the value of each expression, in a script that is the evaluator.
func (s script) evaluate(cases map[string]string) {
	s.t.Helper()
	for expression, want := range cases {
		if got := s.run(expression); !matches(got[0], want) {
			s.t.Errorf("%s\n got %.300q\nwant %q", expression, got, want)
		}
	}
}

// matches compares exactly, except that a failure's reason need only contain the wanted one.
func matches(got, want string) bool {
	reason, fails := strings.CutPrefix(want, "failed: ")
	return got == want || fails && strings.HasPrefix(got, "failed: ") && strings.Contains(got, reason)
}

func expect(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got  %.400q\nwant %q", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
