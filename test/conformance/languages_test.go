//go:build integration

package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/runtime/interpreter"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// A language's build is a shell command that turns the project in the current folder into the module $OUT.
// It may keep what it likes under $SCRATCH. A language with no build runs its source as a script.
type language struct{ name, build string }

var (
	// Rust builds in the project, as `sluice filter build` does, so that all tests share what is compiled.
	rust   = language{"rust", `cargo build --release --target-dir target && cp target/wasm32*/release/*.wasm "$OUT"`}
	golang = language{"go", `GOOS=wasip1 GOARCH=wasm go build -trimpath -buildmode=c-shared -o "$OUT"`}
)

// languages each have a guest in filters/conformance/NAME.
var languages = []language{
	rust,
	golang,
	{"c", `clang @sdk/flags.txt *.c sdk/*.c -o "$OUT"`},
	{"assemblyscript", `npx --yes --package assemblyscript@0.28.20 asc --outFile "$OUT"`},
	{name: "javascript"},
	{name: "python"},
}

// workDir holds the built modules and their machine code.
var workDir string

func TestMain(m *testing.M) {
	var err error
	if workDir, err = os.MkdirTemp("", "sluice-conformance"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(workDir) }()
	binary.Main(m)
}

// module builds a project, once, and returns the module's path.
func (l language) module(t testing.TB, project string) string {
	t.Helper()
	if l.build == "" {
		_, err := interpreter.Named(l.name).Ensure(t.Context(), t.Output())
		must(t, err)
		scripts, _ := filepath.Glob(filepath.Join("..", "..", project, "filter.*")) // the pattern is valid
		return scripts[0]
	}
	out := filepath.Join(workDir, filepath.Base(filepath.Dir(project))+"-"+filepath.Base(project)+".wasm")
	if _, err := os.Stat(out); err == nil {
		return out
	}
	build := exec.CommandContext(t.Context(), "sh", "-c", l.build)
	build.Dir = filepath.Join("..", "..", project)
	build.Env = append(os.Environ(), "OUT="+out, "SCRATCH="+t.TempDir())
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", project, err, output)
	}
	return out
}

func eachGuest(t *testing.T, test func(t *testing.T, module string)) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) { test(t, l.module(t, "filters/conformance/"+l.name)) })
	}
}
