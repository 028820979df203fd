//go:build integration

package python

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func recordLine(name, content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(content))
}

func TestAScriptReadsOnlyModulesAndInstalledFiles(t *testing.T) {
	dir := folder(t, files{
		"filter.py":        evaluator,
		"agent.toml":       "secret",
		"keys/agent.pem":   "secret",
		"packages/key.pem": "secret",
		"lib/util.py":      "NAME = 'util'",
		"json.py":          "raise SystemExit",

		".venv/lib/python3.13/site-packages/virtual.py": "NAME = 'virtual'",

		// This package is installed beside the script, and its record claims a file that is not its own.
		"greedy/__init__.py":          "",
		"greedy/words.txt":            "words",
		"greedy-1.0.dist-info/RECORD": recordLine("greedy/words.txt", "words") + recordLine("keys/agent.pem", "a guess"),
	})
	shared := folder(t, files{"common.py": "NAME = 'common'"})
	must(t, os.Symlink(filepath.Join(shared, "common.py"), filepath.Join(dir, "common.py")))
	must(t, os.Symlink("agent.toml", filepath.Join(dir, "config.py")))

	open(t, dir).evaluate(map[string]string{
		`m("lib.util").util.NAME, m("virtual").NAME, m("common").NAME`: "('util', 'virtual', 'common')",
		`m("json").dumps(None)`: "null",
		`m("importlib.resources").resources.read_text("greedy", "words.txt")`: "words",

		`"agent.toml" in m("os").listdir("/script")`:      "False",
		`open("/script/agent.toml").read()`:               "failed: FileNotFoundError",
		`open("/packages/../script/agent.toml").read()`:   "failed: Error",
		`open("/packages/key.pem").read()`:                "failed: FileNotFoundError",
		`open("/script/keys/agent.pem").read()`:           "failed: PermissionError",
		`open("/script/config.py").read()`:                "failed: PermissionError",
		`open("` + dir + `/agent.toml").read()`:           "failed: FileNotFoundError",
		`open("/script/lib/util.py", "w")`:                "failed: Read-only file system",
		`len([open("/script/json.py") for _ in "x"*200])`: "failed: OSError",
	})
}

func TestPackagesFromPip(t *testing.T) {
	dir := folder(t, files{"filter.py": "import dateutil.parser, yaml\n" + evaluator})
	install := exec.CommandContext(t.Context(), "python3", "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary", ":all:",
		"--target", filepath.Join(dir, "packages"), "python-dateutil==2.9.0.post0", "six==1.17.0", "PyYAML==6.0.3")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	open(t, dir).evaluate(map[string]string{
		`m("dateutil").parser.parse("4th of July 2026")`:  "2026-07-04 00:00:00",
		`m("yaml").safe_load("a: [1]")`:                   "{'a': [1]}",
		`m("importlib.metadata").metadata.version("six")`: "1.17.0",
		`m("yaml._yaml")`:                                 "failed: yaml._yaml is compiled machine code",
	})
}

func TestALaterInstanceRunsTheCodeThatWasChecked(t *testing.T) {
	sh := binary.In(t, files{
		"filter.py":   "import early\ndef process(event):\n    from lib import late\n    event.body = early.WORD + late.WORD\n",
		"early.py":    "WORD = 'a'",
		"lib/late.py": "WORD = 'b'",
	})
	s := open(t, sh.Dir)
	sh.Write(t, "early.py", "WORD = 'A'")
	must(t, os.Remove(filepath.Join(sh.Dir, "lib", "late.py")))
	expect(t, s.run(""), "ab")

	// The edit has kept the file's size, and the cache of bytecode must still notice it.
	sh.Write(t, "lib/late.py", "WORD = 'B'")
	expect(t, open(t, sh.Dir).run(""), "AB")
}
