//go:build integration

package manual

import (
	"path"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func firstFilter(r *reader) {
	cases := blocks(r.t, r.page, "toml")
	r.next()
	r.write("mine/filter.js", r.code("js"))
	r.Append(r.t, "mine/cases.toml", "\n"+cases[0])
	r.next()

	r.inClone("examples/filters/windowed-counts-rust")
	r.write("cases.toml", cases[1])
	r.write("hosts.csv", "")
	binary.WantText(r.t, r.Run(r.t, 0, "filter", "test").Stdout(), "1 case passed")
}

// inProject writes a new project in the language that the page's folder is named for.
func inProject(r *reader) {
	r.Run(r.t, 0, "filter", "new", "--lang", path.Base(path.Dir(r.page)), ".")
}

// filters checks the event that a module makes of a line.
func filters(r *reader, module, line, want string) {
	r.t.Helper()
	s := binary.Shell{Dir: r.Dir, Stdin: line}
	binary.SameLines(r.t, module, binary.Lines(s.Run(r.t, 0, "filter", "run", module, "--json").Stdout()), []string{want})
}

func newProject(r *reader) {
	inProject(r)
	r.nextPrints("2 cases passed\nINFO hello\nINFO hello\n")
}

func newProjectWithATest(r *reader) {
	newProject(r)
	r.nextPrints("ok")
}

func newPythonProject(r *reader) {
	newProject(r)
	_, report := r.next()
	binary.WantText(r.t, report, "Ran 2 tests")
}

// reportsAQuietUser checks, in the real host, a project that holds the sample with timers that the SDKs' pages share.
func reportsAQuietUser(r *reader) {
	r.write("cases.toml", `version = 1
[[case]]
name = "reports a quiet user"
in = ['{"user":{"id":"ada"}}', '{"user":{"id":"ada"}}', { advance = "2m" }]
out = ['{"user":"ada","events":2}']
`)
	binary.WantText(r.t, r.Run(r.t, 0, "filter", "test").Stdout(), "1 case passed")
}

// stamps checks a module built from the sample that the SDKs' pages share.
func stamps(r *reader, module string) {
	r.t.Helper()
	filters(r, module, `{"meta":{"time":"2026-01-02T03:04:05Z"}}`,
		`{"headers":{"timestamp":"1767323045000"},"body":"{\"meta\":{\"time\":\"2026-01-02T03:04:05Z\"}}"}`)
}

func goSDK(r *reader) {
	inProject(r)
	r.write("main.go", r.code("go"))
	r.next()
	stamps(r, "filter.wasm")

	r.write("main.go", blocks(r.t, r.page, "go")[1])
	r.write("main_test.go", blocks(r.t, r.page, "go")[2])
	r.sh(r.inline("go test"))
	reportsAQuietUser(r)
}

func assemblyScriptSDK(r *reader) {
	inProject(r)
	r.write("filter.ts", r.code("ts"))
	r.write("filter.test.mjs", r.code("js"))
	r.sh(r.inline("node --test"))
	reportsAQuietUser(r)
}

func javaScriptSDK(r *reader) {
	inProject(r)
	r.write("filter.js", r.code("js"))
	stamps(r, ".")

	r.write("filter.js", blocks(r.t, r.page, "js")[1])
	r.write("filter.test.js", blocks(r.t, r.page, "js")[2])
	r.sh(r.inline("node --test"))
	reportsAQuietUser(r)
}

func scripts(r *reader) {
	r.write("tidy.js", r.code("js"))
	r.next()
	r.write("check.ts", r.code("ts"))
	r.next()
	r.next()
	r.write("tidy.py", r.code("python"))
	r.next()
	r.nextPrints("INFO hello")
	r.nextPrints("interpreters/quickjs-wasi-")
}

func rustSDK(r *reader) {
	inProject(r)
	r.write("src/lib.rs", r.code("rust"))
	r.sh(r.inline("sluice filter build"))
	stamps(r, "filter.wasm")
}

func cAndZig(r *reader) {
	inProject(r)
	r.next()
	filters(r, "filter.wasm", "DEBUG a\nINFO b", `{"body":"INFO b"}`)

	r.write("filter.c", r.code("c"))
	r.write("test/filter_test.c", blocks(r.t, r.page, "c")[1])
	r.next()
	reportsAQuietUser(r)

	r.write("filter.zig", r.code("zig"))
	r.next()
	filters(r, "filter.wasm", "DEBUG a", `{"headers":{"by":"zig"},"body":"DEBUG a"}`)
}

func wasiProgram(r *reader) {
	r.write("main.go", "package main\nimport (\"bufio\"; \"fmt\"; \"os\"; \"strings\")\n"+r.code("go"))
	r.sh("go mod init shout")
	r.next()
	filters(r, "shout.wasm", "hello", `{"body":"HELLO"}`)
}

func tryGrok(r *reader) {
	r.write("agent.toml", r.code("toml"))
	r.next()
	r.replace("| sluice filter run agent.toml web", "| sluice filter run agent.toml web 2>&1 || true")
	r.next()
}
