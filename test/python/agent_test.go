//go:build integration

package python

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/runtime/interpreter"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func python(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "python3", args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("python3 %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestANewProjectIsTestedAndRuns(t *testing.T) {
	sh := binary.In(t, nil)
	sh.Run(t, 0, "filter", "new", "--lang", "python", ".")
	binary.WantText(t, sh.Run(t, 0, "filter", "test").Stdout(), "2 cases passed")
	binary.WantText(t, python(t, sh.Dir, "-m", "unittest"), "Ran 2 tests")
	sh.Stdin = "INFO hello\nDEBUG noise\n"
	expect(t, binary.Lines(sh.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), "INFO hello")

	// The SDK's page shows a filter, then one with state, and then a test of that.
	blocks := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(sh.Read(t, "sluice/README.md"), -1)
	expect(t, open(t, folder(t, files{"filter.py": blocks[0][1]})).run(`{"meta":{"time":5},"cookie":1}`), `{"meta":{"time":5,"checked":true}}`)
	sh.Write(t, "filter.py", blocks[1][1])
	python(t, sh.Dir, "-c", blocks[2][1]+"test_a_session_ends()")
}

const config = `
[sources.lines]
type = "taildir"
paths = ["in.log"]
interceptors = ["mine"]
channels = ["queue"]

[channels.queue]
type = "file"

[sinks.screen]
type = "console"
channel = "queue"

[interceptors.mine]
type = "script"
language = "python"
source = '''
from sluice import state
import words

def process(event):
    event.body = f"${{x}} {words.WORD} {state.add('lines')}"
'''
`

func TestAnEditedImportReloadsTheScriptWhichKeepsItsState(t *testing.T) {
	sh := binary.In(t, files{"agent.toml": config, "words.py": "WORD = 'old'", "in.log": "a\n"})
	sh.Run(t, 0, "filter", "fetch", "python")
	agent := sh.Start(t, "run", "agent.toml")
	await := func(line string) {
		agent.Until("it prints "+line, func() bool { return strings.Contains(agent.Stdout(), line) })
	}
	await("${x} old 1")

	sh.Write(t, "words.py", "from more import WORD")
	agent.AwaitLog("No module named 'more'")
	sh.Append(t, "in.log", "b\n")
	await("${x} old 2")

	sh.Write(t, "more.py", "WORD = 'new'")
	agent.AwaitLog("reloaded")
	sh.Append(t, "in.log", "c\n")
	await("${x} new 3")
	agent.Stop()

	sh.Append(t, "in.log", "d\n")
	expect(t, binary.Lines(sh.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), "${x} new 4")
}

func TestPipRunsNoneOfThePackage(t *testing.T) {
	sh := binary.In(t, files{"trap-1.0/setup.py": "import os\nopen(os.environ['MARK'], 'w')\n"})
	must(t, os.Mkdir(filepath.Join(sh.Dir, "index"), 0o700))
	python(t, sh.Dir, "-m", "tarfile", "-c", "index/trap-1.0.tar.gz", "trap-1.0")
	t.Setenv("MARK", filepath.Join(sh.Dir, "mark"))
	t.Setenv("TMPDIR", sh.Dir)
	python(t, sh.Dir, binary.Checkout("runtime/interpreter/python/download.py"), "trap-1.0.tar.gz",
		"download", "--no-index", "--no-build-isolation", "--find-links", "index", "trap==1.0")
	if sh.Read(t, "trap-1.0.tar.gz") != sh.Read(t, "index/trap-1.0.tar.gz") {
		t.Error("the archive is not the one in the index")
	}
	if _, err := os.Stat(os.Getenv("MARK")); err == nil {
		t.Error("pip ran setup.py")
	}
}

func TestTheInterpreterStillRunsAsAPlainProgram(t *testing.T) {
	dir, err := interpreter.Python.Ensure(t.Context(), t.Output())
	must(t, err)
	sh := binary.In(t, files{"app/halve.py": "import sys\nfor line in sys.stdin:\n    print(int(line) // 2)\n"})
	python(t, sh.Dir, "-m", "zipfile", "-e", filepath.Join(dir, interpreter.PythonLibrary), "library")
	sh.Stdin = "4\nodd\n6\n"
	run := sh.Run(t, 1, "filter", "run", filepath.Join(dir, "python.wasm"),
		"--set", `args=["-S", "-u", "/app/halve.py"]`, "--set", `env={ PYTHONHOME = "/python" }`,
		"--set", fmt.Sprintf(`mounts={ "/app" = '%[1]s/app', "/python/lib/python3.11" = '%[1]s/library' }`, sh.Dir))
	expect(t, binary.Lines(run.Stdout()), "2", "3")
	binary.WantText(t, run.Stderr(), "ValueError")
}
