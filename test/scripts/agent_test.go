//go:build integration

package scripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestInlineScripts(t *testing.T) {
	s := with(t, map[string]string{"agent.toml": `
[sources.in]
type = "stdin"
interceptors = ["mine"]
selector = "route"
channels = ["queue", "rest"]
[channels.queue]
type = "memory"
[channels.rest]
type = "memory"
[sinks.out]
type = "console"
channel = "queue"
[sinks.nowhere]
type = "null"
channel = "rest"
[interceptors.mine]
type = "script"
language = "typescript"
params = { who = "${WHO}" }
source = '''
let WHO: string;
export const setup = ({ params }) => { WHO = params.who.toUpperCase(); };
export default (event) => { event.body = ` + "`$${event.body} ${WHO}`" + `; };
'''
[selectors.route]
type = "script"
language = "javascript"
source = 'export default (event) => event.route(event.contains("5") ? "queue" : "rest")'
`})
	s.Env = append(s.Env, "WHO=ann")
	s.Stdin = "4\n5\n"
	binary.SameLines(t, "the output", binary.Lines(s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), []string{"$5 ANN"})

	s.Write(t, "agent.toml", agent("type = 'script'\nlanguage = 'javascript'\nsource = '''\nlet a;\nlet a;\n'''"))
	binary.WantText(t, s.Run(t, 2, "check", "agent.toml").Stderr(), `key "source": source:2:5`)
}

const tailing = `
[sources.in]
type = "taildir"
paths = ["in.log"]
interceptors = ["mine"]
channels = ["queue"]
[channels.queue]
type = "file"
[sinks.out]
type = "console"
channel = "queue"
[interceptors.mine]
type = "script"
file = "filter.js"
`

func TestAChangeToAnImportReloadsAndKeepsState(t *testing.T) {
	s := with(t, map[string]string{
		"agent.toml": tailing, "in.log": "a\n", "lib/word.js": `export default "one";`,
		"filter.js": `import word from "./lib/word.js";
			export default (event) => { event.body = [word, event.state.add(event.body)].join(); };`,
	})
	running := s.Start(t, "run", "agent.toml")
	sees := func(line string) {
		t.Helper()
		running.Until(line, func() bool { return strings.HasSuffix(running.Stdout(), line+"\n") })
	}
	sees("one,1")

	s.Write(t, "lib/word.js", `export { default } from "./later.js";`)
	running.AwaitLog("lib/word.js:1:")
	s.Append(t, "in.log", "a\n")
	sees("one,2")

	s.Write(t, "lib/later.js", `export default "two";`)
	running.AwaitLog("reloaded")
	s.Append(t, "in.log", "a\n")
	sees("two,3")
	running.Stop()

	s.Append(t, "in.log", "a\n")
	binary.SameLines(t, "after a restart", binary.Lines(s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), []string{"two,4"})
}

// The project is like those of the first release, whose folder sdk held a build for Node.js.
func TestAProjectThatNamesAModule(t *testing.T) {
	s := with(t, map[string]string{
		"agent.toml":         agent("type = 'wasm'\nmodule = 'filter.wasm'"),
		"cases.toml":         "[[case]]\nname = 'quotes'\nin = ['a']\nout = ['\"a\"']",
		"sdk/build/main.mjs": "throw 1",
		"filter.ts":          `import { quoteJSON } from "sluice"; export default (event: any) => { event.body = quoteJSON(event.body); };`,
	})
	binary.WantText(t, s.Run(t, 0, "filter", "test").Stderr(), "Built filter.wasm")
	if err := os.Remove(filepath.Join(s.Dir, "filter.ts")); err != nil {
		t.Fatal(err)
	}
	s.Env = append(s.Env, "PATH=", "XDG_CACHE_HOME="+t.TempDir()) // the module needs no installed interpreter
	s.Stdin = "b\n"
	binary.SameLines(t, "the output", binary.Lines(s.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), []string{`"b"`})
}

func TestAnAgentNeverFetchesAndACopyServes(t *testing.T) {
	s := with(t, map[string]string{
		"agent.toml": agent("type = 'script'\nfile = 'filter.js'"), "filter.js": "export default () => {};",
		"tools/npm": "#!/bin/sh\necho damaged >quickjs-wasi-3.11.1.tgz; echo >>\"$CALLS\"", "calls": "",
	})
	s.Run(t, 0, "filter", "fetch", "javascript", "--to", "copy")
	if err := os.Chmod(filepath.Join(s.Dir, "tools/npm"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.Env = append(s.Env, "XDG_CACHE_HOME="+t.TempDir(), "PATH="+filepath.Join(s.Dir, "tools"), "CALLS="+filepath.Join(s.Dir, "calls"))
	binary.WantText(t, s.Run(t, 2, "check", "agent.toml").Stderr(), "sluice filter fetch javascript")
	binary.WantText(t, s.Run(t, 1, "run", "agent.toml", "--drain").Stderr(), "sluice filter fetch javascript")
	if s.Read(t, "calls") != "" {
		t.Error("npm was run")
	}
	binary.WantText(t, s.Run(t, 1, "filter", "run", "filter.js").Stderr(), "the download has the SHA-256")

	s.Write(t, "cases.toml", "[[case]]\nname = 'passes'\nin = ['a']")
	binary.WantText(t, s.Run(t, 2, "test", "agent.toml").Stderr(), "the download has the SHA-256")

	s.Env = append(s.Env, "SLUICE_INTERPRETERS="+filepath.Join(s.Dir, "copy"))
	s.Run(t, 0, "check", "agent.toml")
	s.Append(t, "copy/quickjs-wasi-3.11.1/quickjs.wasm", "\x00")
	binary.WantText(t, s.Run(t, 2, "check", "agent.toml").Stderr(), "wrong checksum")
}
