package filter

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/filters/builtin/grok"
	"github.com/sluice-stream/sluice/filters/builtin/match"
	"github.com/sluice-stream/sluice/filters/builtin/reduce"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime"
)

// module is the access-log filter that `sluice demo` runs.
const module = "../demo/parse.wasm"

const (
	logLine = `10.0.0.1 - - [02/Jan/2026:03:04:05 +0000] "GET /a HTTP/1.1" 200 1 "-" "curl"`
	logJSON = `{"ip":"10.0.0.1","time":"02/Jan/2026:03:04:05 +0000","method":"GET","path":"/a","status":200,"bytes":1,"referer":"-","agent":"curl"}`
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "sluice-filter")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} { // wherever the user's cache is
		if err := os.Setenv(name, home); err != nil {
			panic(err)
		}
	}
	m.Run()
}

type result struct {
	code           int
	stdout, stderr string
}

func execute(stdin io.Reader, stdout, stderr io.Writer, args ...string) int {
	app := &cli.App{Components: []pipeline.Definition{grok.Interceptor, match.Filter, reduce.Interceptor, runtime.Interceptor}}
	root := &cobra.Command{Use: "sluice"}
	root.SetArgs(append([]string{"filter"}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return app.Execute(root, Command(app))
}

func sluice(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	code := execute(strings.NewReader(stdin), &stdout, &stderr, args...)
	return result{code, stdout.String(), stderr.String()}
}

// expect checks the exit code, all of stdout, and a part of stderr.
func (r result) expect(t *testing.T, code int, stdout, stderr string) {
	t.Helper()
	if r.code != code || r.stdout != stdout || !strings.Contains(r.stderr, stderr) {
		t.Errorf("got exit %d, stdout %.999q, stderr %.999q\nwant exit %d, stdout %.999q, stderr with %q",
			r.code, r.stdout, r.stderr, code, stdout, stderr)
	}
}

// folder returns a folder that holds the module and these cases.
func folder(t *testing.T, cases string) string {
	t.Helper()
	dir := t.TempDir()
	wasm, err := os.ReadFile(module)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"filter.wasm": wasm, "cases.toml": []byte(cases)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
